// Package joblog reads what NCCL and RCCL print under NCCL_DEBUG, and UCX's errors.
// One log has the lines of all a job's hosts, in any order.
package joblog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/natural"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/model"
)

// A Log has a record for each host, by its folded name without the domain. Lines that name none are under "".
type Log map[string]*model.JobLog

// Key gives the name under which a Log has a host.
func Key(host string) string {
	short, _, _ := strings.Cut(natural.Fold(host), ".")
	return short
}

var (
	// heading is what NCCL puts before a message. Launchers and timestamps may come before it.
	heading = regexp.MustCompile(`([\w.-]+):\d+:\d+ \[-?\d+\] (?:\S+:\d+ (?:\(\S+\) )?)?$`)
	// cutHeading is what is left where people have taken out the host's name.
	cutHeading = regexp.MustCompile(`(^\s*|\[\d+\] |\.cc?:\d+ )$`)
	// banner has no heading.
	banner = regexp.MustCompile(`([NR])CCL version ?:? (\d)\.(\d{1,2})\.(\d{1,2})`)
	colour = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

type line struct {
	host, message string
	warns         bool
}

func parse(text string) (line, bool) {
	before, message, found := strings.Cut(text, "NCCL INFO ")
	warns := false
	if !found {
		before, message, warns = strings.Cut(text, "NCCL WARN ")
	}
	if !found && !warns {
		return line{}, false
	}
	before = colour.ReplaceAllString(before, " ")
	l := line{message: strings.TrimSpace(colour.ReplaceAllString(message, "")), warns: warns}
	if m := heading.FindStringSubmatch(before); m != nil {
		l.host = Key(m[1])
	}
	return l, l.host != "" || cutHeading.MatchString(before)
}

// IsLine says that NCCL or UCX printed a line.
func IsLine(text string) bool { return isOfNCCL(text) || isOfUCX(text) }

func isOfNCCL(text string) bool {
	return strings.Contains(text, "NCCL INFO") || strings.Contains(text, "NCCL WARN") || strings.Contains(text, "CCL version") && banner.MatchString(text)
}

// Recognise says that a file has NCCL's lines, or UCX's.
func Recognise(f *source.File) bool {
	if mentionsUCX(f.Text) && slices.ContainsFunc(f.Lines, isOfUCX) {
		return true
	}
	return (strings.Contains(f.Text, "NCCL INFO ") || strings.Contains(f.Text, "NCCL WARN ")) && slices.ContainsFunc(f.Lines, func(text string) bool {
		_, ok := parse(text)
		return ok
	})
}

// Read gives what a file says of each host. Where a host's lines disagree, the last counts.
func Read(f *source.File) Log {
	log := Log{}
	var whole model.JobLog // what is printed once for the job
	for k, text := range f.Lines {
		pos := f.Pos(k + 1)
		if mentionsUCX(text) {
			log.readUCX(text, pos)
		}
		if !isOfNCCL(text) {
			continue
		}
		if m := banner.FindStringSubmatch(text); m != nil {
			whole.Version, whole.RCCL = model.Set(versionCode(m[2:]), model.At(pos)), m[1] == "R"
		}
		l, ok := parse(text)
		if !ok {
			continue
		}
		record := log.of(l.host)
		if record.Origin == nil {
			record.Origin = model.At(pos)
		}
		if l.warns {
			warn(record, "NCCL", ncclFailures, l.message, pos)
		} else {
			inform(record, l.message, pos)
		}
	}
	for _, record := range log {
		record.Version, record.RCCL = whole.Version, whole.RCCL
	}
	return log
}

func (log Log) of(host string) *model.JobLog {
	if log[host] == nil {
		log[host] = &model.JobLog{Environment: model.Environment{}}
	}
	return log[host]
}

func versionCode(parts []string) (code int) {
	for _, part := range parts {
		n, _ := strconv.Atoi(part)
		code = code*100 + n
	}
	return code
}

var (
	variable = regexp.MustCompile(`^([NR]CCL_\w+) set (?:by environment )?to (\S+?)\.?(?:\s|$)`)
	devices  = regexp.MustCompile(`^NET/IB ?: Using( ?\[\d+\].*)`)
	// A merged device is printed as [0]={[0] mlx5_0:1/RoCE, [1] mlx5_1:1/RoCE}.
	device = regexp.MustCompile(`\[\d+\] ?([\w-]+?)(?:_dma)?:\d[\d:]*/(?:IB|RoCE)`)
	// A connection's flags follow the index of its device, and of the rank that PXN sends through.
	connection = regexp.MustCompile(`\[(?:send|receive)\] via NET/([^/]+)/\d+(\S*)`)
	network    = regexp.MustCompile(`^Using network (\S.*)`)
)

func inform(r *model.JobLog, message string, pos diag.Pos) {
	if strings.Contains(message, " via NET/") {
		connect(r, message, pos)
		return
	}
	if m := variable.FindStringSubmatch(message); m != nil {
		r.Environment[m[1]] = model.Set(m[2], model.At(pos))
	}
	if m := network.FindStringSubmatch(message); m != nil {
		r.Network = model.Set(m[1], model.At(pos))
	}
	if m := devices.FindStringSubmatch(message); m != nil {
		r.Devices = model.Set([]string{}, model.At(pos))
		for _, d := range device.FindAllStringSubmatch(m[1], -1) {
			r.Devices.Value = append(r.Devices.Value, d[1])
		}
		if strings.Contains(m[1], "/IB") && strings.Contains(m[1], "/RoCE") {
			note(r, "NCCL", mixedLayers, pos)
		}
	}
	switch {
	case strings.HasPrefix(message, "Connected all"):
		r.ShowsVariables = len(r.Environment) > 0
	case strings.HasPrefix(message, "NET/IB : No device found"), strings.HasPrefix(message, "Failed to open libibverbs"):
		r.Devices = model.Set([]string{}, model.At(pos))
	case strings.HasPrefix(message, "NET/IB") && strings.Contains(message, "GPU Direct RDMA Disabled for HCA"):
		r.GPUDirect.Fill(model.Set(false, model.At(pos)))
	}
}

func connect(r *model.JobLog, message string, pos diag.Pos) {
	m := connection.FindStringSubmatch(message)
	switch {
	case m == nil:
	case m[1] == "Socket":
		if r.Network.Value != m[1] {
			r.Network = model.Set(m[1], model.At(pos))
		}
	case r.Connected == nil:
		r.Connected = model.At(pos)
		r.GPUDirect = model.Set(strings.Contains(m[2], "GDRDMA"), r.Connected)
	case !r.GPUDirect.Value && strings.Contains(m[2], "GDRDMA"):
		r.GPUDirect = model.Set(true, model.At(pos))
	}
}

// Merge adds a later record of a host to an earlier one, which may be nil.
func Merge(earlier, later *model.JobLog) *model.JobLog {
	if earlier == nil {
		return later
	}
	merged := *later
	merged.Environment = model.Environment{}
	maps.Copy(merged.Environment, earlier.Environment)
	maps.Copy(merged.Environment, later.Environment)
	merged.RCCL, merged.ShowsVariables = earlier.RCCL || later.RCCL, earlier.ShowsVariables || later.ShowsVariables
	merged.Origin, merged.Connected = cmp.Or(later.Origin, earlier.Origin), cmp.Or(later.Connected, earlier.Connected)
	merged.Version.Fill(earlier.Version)
	merged.Devices.Fill(earlier.Devices)
	merged.Network.Fill(earlier.Network)
	merged.GPUDirect.Fill(earlier.GPUDirect)
	merged.Warnings = slices.Concat(earlier.Warnings, later.Warnings)
	return &merged
}
