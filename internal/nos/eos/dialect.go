package eos

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
	"github.com/sluice-fabric/sluice/internal/nos/kit/cli"
	"github.com/sluice-fabric/sluice/internal/nos/kit/ioslike"
	"github.com/sluice-fabric/sluice/internal/nos/kit/routing"
	"github.com/sluice-fabric/sluice/internal/nos/kit/syntax"
)

const (
	profileView = ioslike.FirstView << iota
	queueView
	multicastQueueView
	mmuView
	mlagView
	segmentView
	macVRFView
	prefixListView
	defaultsView
	ethernetDefaultsView

	systemView = cli.SystemView
	portViews  = ioslike.Switchports
	qosViews   = portViews | profileView
)

var table cli.Table

var (
	vxlanKind = &cli.Kind{Long: "Vxlan", View: ioslike.TunnelView}

	naming = cli.Naming{
		Kinds: []*cli.Kind{
			{Long: "Ethernet", View: cli.EthernetView},
			{Long: "Management", View: cli.ManagementView, Speed: unit.Gbps},
			{Long: "Port-Channel", View: ioslike.PortChannelView},
			{Long: "Vlan", View: ioslike.SVIView},
			{Long: "Loopback", View: ioslike.LoopbackView},
			{Long: "Tunnel", View: cli.UnmodelledView},
			vxlanKind,
		},
		Valid: func(n cli.Interface) bool { return !strings.Contains(n.Number, ":") },
	}
)

var vendor = &ioslike.Vendor{
	Name: osName, Table: &table, Naming: &naming,
	Types:   map[string]syntax.Type{"seconds": readSeconds, "alpha": readAlpha, "vnis": cli.List(1, routing.MaxVNI, "VNIs from 1 to 16777215")},
	Without: []*cli.Command{ioslike.FEC},
	Adjust: func(d *cli.Dialect) {
		d.Layout.Indent, d.CommentTail = 3, "!"
		d.BlockWords = append(d.BlockWords, "qos", "platform")
		d.Terminal.Chatter = chatter
		skipBanner := d.Terminal.SkipText
		d.Terminal.SkipText = func(t *cli.Transcript, line diag.Pos, command string) bool {
			return skipBanner(t, line, command) || skipComment(t, command)
		}
	},
	Router: router, RouterViews: map[routing.Mode]cli.View{routing.VNIMode: macVRFView},
	Defaults: defaults, Platform: platformOf, Convert: convert, Finish: finish,
	Header: header, Footer: "!\nend\n", Fix: renderFix,
}

var chatter = regexp.MustCompile(`^(Copy completed successfully|Last login:|> show )`)

// skipComment passes over the command "comment", whose text ends at the line "EOF".
func skipComment(t *cli.Transcript, command string) bool {
	if strings.TrimSpace(command) != "comment" {
		return false
	}
	length := slices.IndexFunc(t.File.Lines[t.Next:], func(text string) bool { return strings.TrimSpace(text) == "EOF" })
	t.Next += length + 1
	return length >= 0
}

var factoryDefault = model.Default("EOS factory default")

func convert(v *ioslike.Converter) {
	convertInterfaces(v)
	convertTrunkGroups(v)
	convertGateways(v)
	convertMLAG(v)
	convertQoS(v)
	convertVXLAN(v)
	convertPrefixLists(v)
	shareBGPSettings(v)
	checkGuards(v)
}

func finish(v *ioslike.Converter) {
	finishEVPN(v)
	finishOSPF(v)
	checkRouting(v)
}

// offByDefault declares a feature that is not modelled. Turning it off, as `show running-config all` does, is harmless.
func offByDefault(in cli.View, notation, why string) *cli.Table {
	return table.Clearer(in, notation).Unmodelled(in, notation, why)
}

// A decimal keeps its spelling for printing.
type decimal struct {
	text  string
	value float64
}

func (d decimal) String() string { return d.text }

var (
	secondsSpelling = regexp.MustCompile(`^\d{1,3}(\.\d{1,3})?$`)
	alphaSpelling   = regexp.MustCompile(`^(1/)?(1|2|4|8|16|32|64|128)$`)
)

func readSeconds(words []nos.Token) (any, int, error) {
	text := words[0].Text
	if !secondsSpelling.MatchString(text) {
		return nil, 0, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || value == 0 || value > 60 {
		return nil, 0, errors.New("must be above 0 and at most 60 seconds")
	}
	return decimal{text, value}, 1, nil
}

func seconds(st *cli.Statement, name string) model.Setting[unit.Time] {
	s := cli.Setting[decimal](st, name)
	return model.Set(unit.Time(math.Round(s.Value.value*1000))*unit.Millisecond, s.Origin)
}

// readAlpha takes a dynamic threshold, such as 1/8 or 2.
func readAlpha(words []nos.Token) (any, int, error) {
	m := alphaSpelling.FindStringSubmatch(words[0].Text)
	if m == nil {
		return nil, 0, nil
	}
	value, err := strconv.ParseFloat(m[2], 64)
	if m[1] != "" {
		value = 1 / value
	}
	return decimal{m[0], value}, 1, err
}
