//go:build unix

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/fabric"
	"github.com/sluice-fabric/sluice/internal/model/traffic"
	"github.com/sluice-fabric/sluice/internal/scenario"
)

// ns-3 has flows, but nothing that waits for one. So it gets each message of a job at the time that sluice found for it.

type message struct {
	flow int32
	size unit.Bytes
	at   unit.Time
}

// A recorder stands between a job's program and the engine.
type recorder struct {
	traffic.Program
	traffic.Engine
	messages *[]message
}

func (r *recorder) Start(e traffic.Engine, done func()) traffic.Execution {
	r.Engine = e
	return r.Program.Start(r, done)
}

func (r *recorder) Send(t *traffic.Transfer, done func(traffic.Bound)) {
	for _, stream := range t.Streams {
		*r.messages = append(*r.messages, message{stream.Flow, stream.Size * unit.Bytes(t.Steps), r.Now() + t.Setup})
	}
	r.Engine.Send(t, done)
}

// takeJob puts the messages of a scenario's jobs in place of the workload's flows.
func (w *workload) takeJob(ctx context.Context, path string) error {
	var diags diag.List
	var plan *scenario.Plan
	folder, s := fabric.Open(filepath.Join(w.dir, fabricDir), &diags), scenario.ReadPath(path, &diags)
	if folder != nil && s != nil {
		plan = s.Plan(folder, &diags)
	}
	if plan == nil {
		return fmt.Errorf("%v", &diags)
	}
	var messages []message
	for i := range plan.Spec.Jobs {
		job := &plan.Spec.Jobs[i]
		if job.Program == nil {
			return errors.New("every workload of the scenario must be a job")
		}
		job.Program = &recorder{Program: job.Program, messages: &messages}
	}
	if _, err := plan.Run(ctx); err != nil {
		return err
	}
	w.Flows = len(messages)
	return os.WriteFile(filepath.Join(w.dir, "flow.txt"), []byte(flowFile(plan, messages)), 0o600)
}

// flowFile sends in priority 3, from the second at which ns-3's workloads begin. The import has named node N hN.
func flowFile(plan *scenario.Plan, messages []message) string {
	slices.SortStableFunc(messages, func(a, b message) int { return cmp.Compare(a.at, b.at) })
	var text strings.Builder
	fmt.Fprintln(&text, len(messages))
	devices := plan.Twin.Model.Devices
	for _, m := range messages {
		f := &plan.Spec.Flows[m.flow]
		fmt.Fprintf(&text, "%s %s 3 100 %d %.9f\n", devices[f.From.Device].Name[1:], devices[f.To.Device].Name[1:], int64(m.size), 2+m.at.Seconds())
	}
	return text.String()
}

func (w *workload) sluiceOnJob(binary, path string) simulator {
	command := []string{binary, "run", fabricDir, path, "--threads", "1", "--format", "json"}
	return simulator{"sluice", command, func(stdout []byte) (int, error) {
		var result struct{ Flows []struct{ Status string } }
		err := json.Unmarshal(stdout, &result)
		if slices.ContainsFunc(result.Flows, func(f struct{ Status string }) bool { return f.Status != "finished" }) {
			return 0, err
		}
		return w.Flows, err
	}}
}
