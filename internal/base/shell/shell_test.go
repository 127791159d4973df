package shell

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-fabric/sluice/internal/base/diag"
)

// A recorder writes each command as its words joined by "|", with "?" for Unknown.
type recorder struct{ events []string }

func (r *recorder) Run(c Command) {
	text := strings.Join(c.Args, "|")
	if c.Input != Unknown {
		text += " <" + c.Input
	}
	if c.Output != "" {
		text += " >" + c.Output
	}
	if c.Captured {
		text = "$" + text
	}
	if c.Remote != "" {
		text += " @" + c.Remote
	}
	if c.Conditional {
		text = "maybe " + text
	}
	r.events = append(r.events, strings.ReplaceAll(text, Unknown, "?"))
}

func (r *recorder) Assign(diag.Pos, string, string, bool) {}

func (r *recorder) Lost(pos diag.Pos, _ string) {
	r.events = append(r.events, fmt.Sprint("lost ", pos.Line))
}

func run(script string) []string {
	var (
		r     recorder
		lines []diag.Pos
	)
	for i, text := range strings.Split(script, "\n") {
		lines = append(lines, diag.Pos{Line: i + 1, Text: text})
	}
	New(&r).RunScript(lines)
	return r.events
}

func TestRunScript(t *testing.T) {
	for script, want := range map[string]string{
		`A="x y"; a $A "$A" '$A' \$A "" # b`:                        "a|x|y|x y|$A|$A|",
		"case $(h) in x) exit 0;; esac; a":                          "$h; maybe a",
		`if [ "$E" != 1 ]; then exit; fi; a`:                        "[|?|!=|1|]; maybe a",
		`[ "$U" != 0 ] && exit 1; [ -d /x ] || exit 0; a`:           "[|?|!=|0|]; [|-d|/x|]; a",
		`case "$1" in start) a;; stop) b;; esac`:                    "a",
		"sudo /usr/bin/a \\\n  b 2>/dev/null":                       "a|b",
		`D=m; sudo sh -c " echo 1 > /s/${D}/f"`:                     "echo|1 >/s/m/f",
		"echo -n 7 | sudo tee f >/dev/null 2>&1":                    "echo|-n|7; tee|f <7 >/dev/null",
		"a $1 x$(b \"c)\" d)y `e` $((1+2)) ${U:-9} ${U%x}":          "$b|c)|d; $e; a|?|x?y|?|3|9|?",
		"for i in {0..1} $(seq 4 5); do a $i; done; b":              "a|0; a|1; a|4; a|5; b",
		"L=(p\n q)\nfor i in \"${L[@]}\"\ndo\n a $i\ndone":          "a|p; a|q",
		"for i in 1 2; do for j in 3; do a $i$j; done; done":        "a|13; a|23",
		"f() {\n local x=$1\n a $x\n}\nfunction g { f $2; }\ng 1 2": "a|2",
		"f() { a; }": "",
		"cd /s; cd d; echo 1 > f; tee -a ../g; cd ~; echo 2 > f":     "echo|1 >/s/d/f; tee|-a|/s/g; echo|2 >f",
		"V=1; echo 7 | tee $(V=2; echo 8; exit); a $V":               "echo|7; $echo|8; tee|? <7; a|1",
		"if [ x ]; then V=1; a; exit; else b; fi; c $V":              "[|x|]; maybe a; maybe b; c|?",
		"a && b || c; [ x ] && d":                                    "a; b; maybe c; [|x|]; maybe d",
		"a || { b; exit 1; }; c":                                     "a; maybe b; c",
		"while read d; do a $d; done < f":                            "read|d; maybe a|?",
		"a\nexit 0\nb":                                               "a",
		"cat <<E\nb\nE\ncat > f <<'E'\nb\nE\nc":                      "cat <b; cat <b >f; c",
		"a\nb 'open\nc":                                              "a; lost 2; c",
		"sudo -u x bash <<E\na $((2*3))\nb )\nE":                     "a|6; lost 3",
		"cat <<'E' | tee f\n$x\nE":                                   "cat <$x; tee|f <$x",
		"X='a 1'; eval $X $U; sh -ec 'b $1' sh 2":                    "a|1|?; b|2",
		"echo p q | xargs -n1 a -i; ls | xargs -I{} b x{}":           "echo|p|q; a|-i|p; a|-i|q; ls; b|x?",
		"ssh -p 22 me@h1 'a; sudo b' > f":                            "maybe a @h1; maybe b @h1; : >f",
		"(V=1; a); b $V; . ./f":                                      "a; b|?; .|./f",
		"case $(a) in x) b;; esac; [[ $(c) ]] && d":                  "$a; maybe b; $c; maybe d",
		"a 2>e >f; > g; { b; } >>h; c <(d) &>i":                      "a >f; : >e; : >g; b; : >h; $d; c|? >i",
		"for ((i=0; i<2; i++)); do a $i; done":                       "a|0; a|1",
		"i=0; while a; do b $i; i=$((i+1)); done":                    "a; maybe b|?",
		"for i in 1; do [ x ] && continue; a; done; b":               "[|x|]; maybe a; b",
		"for i in /s/*; do [ -d $i ] || continue; a $i; done":        "[|-d|/s/*|]; a|/s/*",
		"f() { local V=2; a; return; b; }; V=1; f; c $V":             "a; c|1",
		"P=/a/b; a ${P##*/} ${#U} $((U+1)) ${U:+x} ~root ${P@Q}":     "a|b|?|?|?|~root|?",
		"if a; then\nb (\nc\nfi":                                     "a; maybe c; lost 2",
		"f() { [ x ] && return; a; }; f; b\nbreak\nc":                "[|x|]; maybe a; b; c",
		"cd /etc; [ x ] && cd /tmp; a > f":                           "[|x|]; a >?/f",
		strings.Repeat("(", 200_000) + "\na":                         "lost 1; a",
		"trap 'a' EXIT; timeout 5 env V=1 b":                         "maybe a; b",
		"f() { f; }\nf":                                              "lost 1",
		"for a in {1..999}; do for b in {1..999}; do X=; done; done": "lost 1",
	} {
		if got := strings.Join(run(script), "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func FuzzRunScript(f *testing.F) {
	f.Add("f() { for i in {0..3} $1; do echo \"${i:-1}\" | tee x; done; }\nif a; then f `b`; fi <<E")
	f.Fuzz(func(t *testing.T, script string) {
		if n := len(run(script)); n > maxSteps+len(script)+1 {
			t.Errorf("%d commands ran", n)
		}
	})
}

func TestChanges(t *testing.T) {
	looks := []string{
		"nv show interface | grep swp > x.txt", "nv config show -o commands > /tmp/a", "ip -d link show dev eth0 2>&1", "ip a",
		"sudo vtysh -c 'show ip bgp' -c 'show run'", "cd /etc; cat frr/frr.conf; sleep 1", "mkdir -p $D; show pfc counters > $D/pfc.txt",
		"echo $(date) | tee -a run.log", "ssh leaf1 nv show qos", "sed -n 1,5p f", "cp /etc/network/interfaces /tmp/",
	}
	changes := []string{
		"show version && config interface shutdown Ethernet0", "echo $(nv unset qos)", "ip l s eth0 down", "ip -b cmds", "ip link set show down",
		"echo 0 > /sys/x", "cd /etc; echo a >> f", "echo a | sudo tee /etc/f", "cat a 2>/etc/f", "echo a > $F", "echo a > /tmp/../etc/f",
		"vtysh -c 'show run' -c 'conf t'", "vtysh -f f", "sed -i s/a/b/ /etc/f", "find . -exec a {} +", "ssh leaf1 nv unset qos", "ssh leaf1",
		"source f", "bash f", "$X show", "echo 'open", "echo a >> ~/.bashrc", "awk '{print > \"/etc/f\"}'", "ls | xargs rm", "ifconfig eth0 down",
		"cd /etc/frr; cp /tmp/a frr.conf",
	}
	for i, line := range append(looks, changes...) {
		got := Changes([]diag.Pos{{Line: 1, Text: "date"}, {Line: 2, Text: line}})
		if changed := len(got) == 1 && got[0].Line == 2; changed != (i >= len(looks)) || len(got) > 1 {
			t.Errorf("%s: the changes are %v", line, got)
		}
	}
}
