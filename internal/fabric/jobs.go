package fabric

import (
	"fmt"
	"slices"

	"github.com/sluice-fabric/sluice/internal/input/host/joblog"
	"github.com/sluice-fabric/sluice/internal/input/manifest"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/model/library"
	"github.com/sluice-fabric/sluice/internal/model/platform"
)

func (b *builder) handOutJobLogs() {
	hosts := b.ofKind(model.Host)
	logs := b.files.JobLogs(nodeNames(hosts))
	for _, n := range hosts {
		n.jobLog = logs[joblog.Key(n.name)]
	}
}

// overridePort applies the entries of a port. One of the manifest that is for many hosts gives way to a job's variable.
func (b *builder) overridePort(n *node, entries []*manifest.Entry, site *platform.Site) {
	for _, e := range entries {
		isGeneral := e.Pos.File == b.files.ManifestPath && !e.Pattern.Device.IsName()
		replaced := site.Replaced
		if isGeneral && n.kind == model.Host {
			site.Replaced = func(key string, old, by *model.Origin) {
				if !b.doubtMasked(n, key, old, by) {
					replaced(key, old, by)
				}
			}
		}
		if isGeneral && len(n.device.Job.Environment) > 0 {
			n.overrideBesideJob(e, site)
		} else {
			e.Settings.Override(platform.PortStage, site)
		}
		site.Replaced = replaced
	}
}

// doubtMasked keeps an entry for many hosts from hiding what one of them is really set to.
func (b *builder) doubtMasked(n *node, key string, old, by *model.Origin) bool {
	if b.isStated(old) || !slices.Contains([]string{"pfc", "trust", "dscp", "pcp", "mtu", "rdma-mtu"}, key) {
		return false
	}
	why := fmt.Sprintf("`%s` at %v, which is for many hosts, says otherwise; make the two agree, or take that key out", key, by)
	line := model.UnreadLine{Pos: old.Pos, Device: n.name, Why: why, Matters: true, QoS: true}
	if !slices.ContainsFunc(n.masked, func(known model.UnreadLine) bool { return known.Pos == line.Pos }) {
		n.masked = append(n.masked, line)
	}
	return true
}

func (n *node) overrideBesideJob(e *manifest.Entry, site *platform.Site) {
	job, p, replaced := &n.device.Job, site.Port, site.Replaced
	before := *p.NIC
	var level model.Setting[uint8]
	if p.IB != nil {
		level = p.IB.Level
	}
	site.Replaced = func(key string, old, by *model.Origin) {
		if library.Sets(job, old) {
			n.diags.Warnf(by.Pos, "%q does not hold for the job, which has its own setting at %v", key, old).Hintf("make the two agree")
		} else {
			replaced(key, old, by)
		}
	}
	e.Settings.Override(platform.PortStage, site)
	site.Replaced = replaced

	stated := p.NIC.Data
	keepJobs(job, &p.NIC.Data.DSCP, before.Data.DSCP)
	keepJobs(job, &p.NIC.Data.PCP, before.Data.PCP)
	keepJobs(job, &p.NIC.Payload, before.Payload)
	keepJobs(job, &p.NIC.Transport.Timeout, before.Transport.Timeout)
	keepJobs(job, &p.NIC.Transport.Retries, before.Transport.Retries)
	if p.IB != nil {
		keepJobs(job, &p.IB.Level, level)
	}
	if stated.DSCP.Value != p.NIC.Data.DSCP.Value { // the entry still speaks for the host's other programs
		p.NIC.OtherMarkings = append(slices.Clip(p.NIC.OtherMarkings), model.NamedMarking{Source: manifest.FileName, Marking: stated})
	}
}

func keepJobs[T any](job *model.Job, field *model.Setting[T], before model.Setting[T]) {
	if library.Sets(job, before.Origin) {
		*field = before
	}
}

// followLibraries gives adapters the P_Key and the SL of their hosts' libraries, which do not ask the subnet manager for paths.
func (b *builder) followLibraries() {
	for _, n := range b.ofKind(model.Host) {
		job := &n.device.Job
		if !slices.ContainsFunc(n.device.Ports, func(p *model.Port) bool { return p.IB != nil }) {
			continue
		}
		users := map[model.End][]*library.Library{}
		for _, l := range library.Sending(job) {
			for _, d := range l.Selected(b.model, n.device.ID) {
				users[d.End] = append(users[d.End], l)
			}
		}
		for _, p := range n.device.Ports {
			if libraries := users[model.End{Device: n.device.ID, Port: p.ID}]; p.IB != nil && len(libraries) > 0 {
				b.takeKey(n, p.IB, libraries)
				if libraries[0] != library.UCX {
					p.IB.Level.Fill(model.Set[uint8](0, libraries[0].SL(job.Environment).Origin))
				}
			}
		}
	}
}

// takeKey follows one key. Where libraries differ, that is a limited one if there is any, since only it can be refused.
func (b *builder) takeKey(n *node, p *model.SubnetPort, libraries []*library.Library) {
	var chosen model.Setting[model.PKey]
	isLimited := func(key model.Setting[model.PKey]) bool { return p.KeyIn(key.Value).Value&model.FullMember == 0 }
	for _, l := range libraries {
		key := l.Key(n.device.Job.Environment, p.Keys)
		if key.IsSet() && (!chosen.IsSet() || isLimited(key) && !isLimited(chosen)) {
			chosen = key
		}
	}
	byScenario := p.Key.Origin.InFile() && p.Key.Origin.Pos.File != b.files.ManifestPath
	if chosen.Origin.InFile() && !byScenario {
		p.Key = chosen
	} else if len(p.Keys) > 1 {
		p.Key.Fill(chosen)
	}
}
