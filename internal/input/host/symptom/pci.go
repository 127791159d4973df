package symptom

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
)

// A pciDevice is the one that lspci is listing.
type pciDevice struct {
	listing bool
	heading string
	capable pciLink
}

type pciLink struct {
	gigatransfers float64
	lanes         int
}

// rate is what the line code leaves: 8 bits in 10 up to 5 GT/s, and 128 in 130 above.
func (l pciLink) rate() unit.Rate {
	share := 128.0 / 130
	if l.gigatransfers <= 5 {
		share = 0.8
	}
	return unit.Rate(l.gigatransfers * share * float64(l.lanes) * float64(unit.Gbps))
}

func (l pciLink) String() string { return fmt.Sprintf("%g GT/s x%d", l.gigatransfers, l.lanes) }

var (
	pciAddress = regexp.MustCompile(`^([\da-f]{4}:)?[\da-f]{2}:[\da-f]{2}\.[0-7]`)
	pciHeading = regexp.MustCompile(pciAddress.String() + ` [A-Z][^:]*: `)
	lostLanes  = regexp.MustCompile(`Width x\d+ \(downgraded\)`)
	linkFields = regexp.MustCompile(`([\d.]{1,5}) ?GT/s[^x]*x(\d{1,2})\b`)
	// rdmaAdapter leaves out a server's own slow ports, which often have fewer lanes than they could use.
	rdmaAdapter = regexp.MustCompile(`(?i)infiniband controller|(ethernet|network) controller.*(mellanox|connectx|netxtreme-e|BCM57[4-6]\d\d|E810|pensando)|` +
		`\b(mlx[45]_core|bnxt_en|ice|ionic) \S+: `)
)

func linkIn(text string) (l pciLink) {
	if m := linkFields.FindStringSubmatch(text); m != nil {
		l.gigatransfers, _ = strconv.ParseFloat(m[1], 64)
		l.lanes, _ = strconv.Atoi(m[2])
	}
	return l
}

func (r *Reader) pciLine(line string) bool {
	d := &r.pci
	switch {
	case strings.Contains(line, "available PCIe bandwidth"): // the kernel's word, as the driver loads
		if trained, capable, isLimited := strings.Cut(line, "capable of"); isLimited && rdmaAdapter.MatchString(line) {
			r.compareLinks(linkIn(trained), linkIn(capable))
		}
		return true
	case strings.Contains(line, "LnkSta:"):
		before, status, _ := strings.Cut(line, "LnkSta:")
		if strings.Contains(before, "LnkCap:") {
			d.capable = linkIn(before)
		}
		r.takeLinkStatus(pciAddress.FindString(before), status)
	case strings.HasPrefix(line, "LnkCap:"):
		d.capable = linkIn(line)
	case strings.HasPrefix(line, "ACSCtl:"):
		if strings.Contains(line, "ReqRedir+") {
			s := handicap("PCIe ACS sends what a GPU and a NIC exchange through the CPU, which slows GPUDirect RDMA or breaks it",
				"turn ACS off in the BIOS, or with `setpci` on the PCIe switches; a virtual machine needs ACS, and ATS on its NICs")
			s.OfGPUs = true
			r.add(s)
		}
	case line[0] <= 'f' && strings.Contains(line, ".") && pciHeading.MatchString(line):
		*d = pciDevice{heading: line}
	default:
		return false
	}
	d.listing = true
	return true
}

// takeLinkStatus needs to know that the device is a NIC, since a GPU slows its link whenever it is idle.
// Where grep has cut the device's name away, lost lanes still count.
func (r *Reader) takeLinkStatus(address, status string) {
	trained := linkIn(status)
	asksOfNICs := slices.ContainsFunc(r.args, func(arg string) bool { return strings.Contains(arg, "15b3:") })
	switch {
	case rdmaAdapter.MatchString(r.pci.heading), r.pci.heading == "" && asksOfNICs:
		if r.pci.capable.lanes == 0 && strings.Contains(status, "(downgraded)") {
			r.add(narrowLink(ofNIC, trained, "it could"))
		}
		r.compareLinks(trained, r.pci.capable)
	case r.pci.heading == "" && trained.lanes > 0 && (trained.lanes < r.pci.capable.lanes || lostLanes.MatchString(status)):
		s := narrowLink(cmp.Or(address, "a device")+"'s PCIe link", trained, "it could")
		s.Advice = "run `lspci -vv` without grep to see whether it is a NIC; if so, " + s.Advice
		r.add(s)
	}
}

func (r *Reader) compareLinks(trained, capable pciLink) {
	if 0 < trained.rate() && trained.rate() < capable.rate() {
		r.add(narrowLink(ofNIC, trained, "its "+capable.String()))
	}
}

const ofNIC = "a NIC's PCIe link"

func narrowLink(what string, trained pciLink, than string) model.Symptom {
	s := handicap(fmt.Sprintf("%s runs at %v, slower than %s, and carries at most %dG", what, trained, than, trained.rate()/unit.Gbps),
		"reseat the card, or move it to a slot with all its lanes; until then the NIC pauses whoever sends faster")
	s.Ceiling = trained.rate()
	return s
}
