package host

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/shell"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/model"
)

var (
	batchDirective = regexp.MustCompile(`(?m)^#(SBATCH|PBS|BSUB) `)
	launcherLine   = regexp.MustCompile(`(?m)^[^#\n]*\b(mpirun|mpiexec|srun|torchrun|deepspeed|torch\.distributed\.(run|launch)|accelerate launch|vllm serve)\s`)
	launcherWords  = []string{"mpirun", "mpiexec", "srun", "torch", "deepspeed", "accelerate", "vllm", "#SBATCH", "#PBS", "#BSUB"}
	privileged     = regexp.MustCompile(`\b(sudo|doas|pdsh|clush)\b`)
)

// IsJobScript says that a script starts a job that uses an RDMA library, and sets up nothing on its host.
// It is taken to run without root's rights, so that the programs which it calls cannot change a NIC.
func IsJobScript(f *source.File) bool {
	if !slices.ContainsFunc(launcherWords, func(word string) bool { return strings.Contains(f.Text, word) }) {
		return false
	}
	launches := batchDirective.MatchString(f.Text) || shell.IsScript(f.Path, f.Text) && launcherLine.MatchString(f.Text)
	setsUp := func(line string) bool {
		return !isComment(line) && (privileged.MatchString(line) || toolName.MatchString(line))
	}
	return launches && (libraryVariable.MatchString(f.Text) || knownProgram(f.Lines) != "") && !slices.ContainsFunc(f.Lines, setsUp)
}

func isTyped(line string) bool {
	_, typed := typedCommand(line)
	return typed
}

// withDefault matches ${NCCL_IB_TC:-106}.
var withDefault = regexp.MustCompile(`\$\{((?:[NR]CCL|UCX|NVSHMEM)_\w+):[-=]`)

func (h *host) readScript(f *source.File) {
	if isNCCLConf(f.Path) {
		h.readNCCLConf(f)
		return
	}
	inherited := maps.Clone(h.exported)
	h.inJobScript = IsJobScript(f)
	h.underSlurm = strings.Contains(f.Text, "SLURM_") || strings.Contains(f.Text, "#SBATCH")
	lines, commands := linesOf(f), h.newSession()
	for _, line := range lines {
		if strings.HasPrefix(line.Text, "#SBATCH") {
			h.takeJobVariables(h.exported, strings.Fields(line.Text), line)
		}
	}
	// The folder shows a library's whole environment, so a variable that it does not set takes the script's default.
	for _, m := range withDefault.FindAllStringSubmatch(f.Text, -1) {
		if value := h.exported[m[1]].Value; value != model.ComputedValue {
			commands.Set(m[1], value)
		}
	}
	if h.inJobScript {
		h.doubtUnexported(f)
	}
	launches := len(h.job.Launches)
	commands.RunScript(lines)
	startsAnother := slices.ContainsFunc(h.files, func(other knownFile) bool {
		return other.File != f && IsJobScript(other.File) && strings.Contains(f.Text, filepath.Base(other.Path))
	})
	if h.inJobScript && len(h.job.Launches) > launches && !startsAnother { // what one job exports, the next lacks
		h.exported = inherited
	}
	h.inJobScript = false
}

var (
	plainAssignment = regexp.MustCompile(`^\s*((?:[NR]CCL|UCX|NVSHMEM)_\w+)=\S*\s*(#.*)?$`)
	exportsAll      = regexp.MustCompile(`(?m)^[^#\n]*\bset\s+(-\w*a|-o\s+allexport)`)
	exportsNone     = regexp.MustCompile(`^[^#]*\bsrun\s.*--export[= ](?i:none)\b`)
)

// doubtUnexported finds a library's variables that a job's script sets, and that its processes never get.
func (h *host) doubtUnexported(f *source.File) {
	for k, line := range f.Lines {
		m := plainAssignment.FindStringSubmatch(line)
		switch {
		case m != nil && strings.Count(f.Text, m[1]) == 1 && !exportsAll.MatchString(f.Text) && !h.exported[m[1]].IsSet() && !strings.HasSuffix(line, `\`):
			h.log.Unread(f.Pos(k+1), m[1]+" is not exported, so the job does not get it; put `export` before it")
		case exportsNone.MatchString(line) && libraryVariable.MatchString(strings.Join(f.Lines[:k], "\n")):
			h.log.Unread(f.Pos(k+1), "this hides the script's variables from the job; name them after `--export`, or use ALL")
		}
	}
}

// isJobsOwn is true of a command of a job's script that can change neither the host nor the script's variables.
func (h *host) isJobsOwn(c shell.Command) bool {
	isForeign := func(tool foreignTool) bool { return tool.programs.MatchString(c.Args[0]) }
	return h.inJobScript && !slices.ContainsFunc(foreignTools, isForeign) && !strings.Contains(c.Args[0], shell.Unknown)
}

// isScratch says that a job's script writes a file of its own, such as a list of hosts.
func (h *host) isScratch(c shell.Command) bool {
	return h.inJobScript && strings.Contains(c.Output, shell.Unknown) && !libraryVariable.MatchString(c.Echoed())
}
