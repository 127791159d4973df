// Package symptom finds, in what a host printed, signs that RDMA fails there or is held back:
// tests that failed, peers that do not answer, devices that are missing, and the limits of its memory and its PCIe.
package symptom

import (
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/model"
)

// A Reader follows the output in one file, with or without the commands that printed it.
type Reader struct {
	found []sign
	pos   diag.Pos
	args  []string // the last command

	test testRun
	pci  pciDevice
	ping pingRun
}

// A sign is a symptom, with the command that showed it.
type sign struct {
	command string
	model.Symptom
}

// Command starts the output of a command. What it showed when it was last run no longer counts.
func (r *Reader) Command(args []string) {
	*r = Reader{found: r.found, args: args}
	if len(r.found) > 0 {
		r.forgetLastRun()
	}
}

func (r *Reader) forgetLastRun() {
	command := strings.Join(r.args, " ")
	r.found = slices.DeleteFunc(r.found, func(s sign) bool { return s.command == command })
}

// Line reads a line that has no indent and is not blank. It gives false for one that it does not know.
func (r *Reader) Line(pos diag.Pos, line string) bool {
	r.pos = pos
	return r.testLine(line) || r.pciLine(line) || r.limitLine(line) || r.deviceLine(line) || r.peerLine(line)
}

// Idle tells a line of the listing under way that says nothing more.
func (r *Reader) Idle() bool {
	return r.pci.listing || r.test.failed || r.ping.target.IsValid() || r.program() == "lspci" || r.program() == "ping"
}

// InTest says that a benchmark is printing its settings and results.
func (r *Reader) InTest() bool { return r.test.name != "" }

// Opens tells whether a line, without its indent, shows that a file holds a host's output.
func Opens(line string) bool {
	switch {
	case strings.Contains(line, "LnkSta:"), strings.HasPrefix(line, "ACSCtl:"):
		return true
	case !slices.ContainsFunc(telltaleWords, func(word string) bool { return strings.Contains(line, word) }):
		return false
	}
	var r Reader
	return r.Line(diag.Pos{}, line)
}

var telltaleWords = []string{"Failed ", "Completion with", "ocked memory", " devices", "HCAs found", "PCIe bandwidth", "RDMA_CM_EVENT", "allocate MR"}

// Symptoms gives those of the file.
func (r *Reader) Symptoms() (symptoms []model.Symptom) {
	for _, s := range r.found {
		symptoms = append(symptoms, s.Symptom)
	}
	return symptoms
}

func (r *Reader) program() string {
	if len(r.args) == 0 {
		return ""
	}
	return r.args[0]
}

// mostSymptoms bounds those of one file. Only a loop prints more.
const mostSymptoms = 64

// add keeps the first of a command's symptoms that are alike.
func (r *Reader) add(s model.Symptom) {
	command := strings.Join(r.args, " ")
	isKnown := slices.ContainsFunc(r.found, func(known sign) bool {
		return known.command == command && known.Meaning == s.Meaning && known.Remote == s.Remote
	})
	if !isKnown && len(r.found) < mostSymptoms {
		s.Origin = model.At(r.pos)
		r.found = append(r.found, sign{command, s})
	}
}

func failure(meaning, advice string) model.Symptom {
	return model.Symptom{JobWarning: model.JobWarning{Meaning: meaning, Advice: advice, Fatal: true}}
}

func handicap(meaning, advice string) model.Symptom {
	return model.Symptom{JobWarning: model.JobWarning{Meaning: meaning, Advice: advice}}
}
