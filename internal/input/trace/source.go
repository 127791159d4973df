package trace

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/source"
)

// A Source is a trace's files, which are read only when a run needs them, and then once.
type Source struct {
	Files []source.Place

	once  sync.Once
	trace *Trace
	diags diag.List
}

// rankFile has the prefix, the rank and the ending of a Chakra file.
var rankFile = regexp.MustCompile(`^(.*)\.(\d{1,7})(\.et(?:\.gz)?)$`)

// Find takes a file, or for Chakra also the files' common prefix or their folder.
func Find(p source.Place) (*Source, error) {
	info, err := p.Stat()
	if m := rankFile.FindStringSubmatch(p.Name); m != nil && err == nil {
		suffix := m[0][len(m[1]):]
		if s := ranksOf(source.Place{FS: p.FS, Name: m[1], ShownAs: strings.TrimSuffix(p.ShownAs, suffix)}); s != nil {
			return s, nil
		}
	}
	if err == nil && !info.IsDir() {
		return &Source{Files: []source.Place{p}}, nil
	} else if s := ranksOf(p); s != nil {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(p.FS, p.Name)
	var found []*Source
	for _, e := range entries {
		if m := rankFile.FindStringSubmatch(e.Name()); m != nil && m[2] == "0" {
			found = append(found, ranksOf(p.Plus("/"+m[1])))
		}
	}
	if len(found) != 1 || found[0] == nil {
		return nil, errors.Join(err, fmt.Errorf("this folder has %d Chakra traces", len(found)))
	}
	return found[0], nil
}

// ranksOf gives nil if there is no file of rank 0.
func ranksOf(prefix source.Place) *Source {
	for _, ending := range []string{".et", ".et.gz"} {
		s := &Source{}
		for {
			file := prefix.Plus(fmt.Sprint(".", len(s.Files), ending))
			if _, err := file.Stat(); err != nil {
				break
			}
			s.Files = append(s.Files, file)
		}
		if len(s.Files) > 0 {
			return s
		}
	}
	return nil
}

// Read gives nil after reporting a mistake.
func (s *Source) Read(diags *diag.List) *Trace {
	s.once.Do(func() {
		r := &reader{Trace: &Trace{}, diags: &s.diags}
		for i := 0; i < len(s.Files) && !s.diags.HasErrors(); i++ {
			if err := r.readFile(s.Files[i], i); err != nil {
				s.diags.Errorf(diag.Pos{File: s.Files[i].ShownAs}, "cannot read the trace: %v", err).Hintf("copy the file again")
			}
		}
		if r.byNode && !s.diags.HasErrors() {
			r.finishChakra()
		}
		if !s.diags.HasErrors() {
			s.trace = r.Trace
		}
	})
	diags.Merge(&s.diags)
	return s.trace
}

type reader struct {
	*Trace
	diags *diag.List
	spool spool
	chakraGroups
}

func (r *reader) readFile(p source.Place, rank int) error {
	f, err := p.Open()
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	var in io.Reader = f
	name, isPacked := strings.CutSuffix(strings.Replace(p.Name, ".tgz", ".tar.gz", 1), ".gz")
	if isPacked {
		if in, err = gzip.NewReader(f); err != nil {
			return err
		}
	}
	switch {
	case strings.HasSuffix(name, ".tar"):
		return r.readArchive(tar.NewReader(in), p.ShownAs)
	case strings.HasSuffix(name, ".et"):
		return r.readChakra(in, p.ShownAs, rank)
	}
	return r.readText(in, p.ShownAs)
}

func (r *reader) readArchive(archive *tar.Reader, shownAs string) error {
	for !r.diags.HasErrors() {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && r.byNode:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the archive has no file such as job.0.et")
		case err != nil:
			return err
		}
		if m := rankFile.FindStringSubmatch(header.Name); m != nil && m[3] == ".et" && !strings.HasPrefix(header.FileInfo().Name(), ".") {
			rank, _ := strconv.Atoi(m[2])
			if err := r.readChakra(archive, shownAs+"/"+header.Name, rank); err != nil {
				return err
			}
		}
	}
	return nil
}

// lines is a text file that is never held whole.
type lines struct {
	*bufio.Scanner
	pos diag.Pos
}

func (l *lines) next() bool {
	more := l.Scan()
	if more {
		l.pos.Line, l.pos.Text = l.pos.Line+1, l.Text()
	}
	return more
}

func (r *reader) readText(in io.Reader, shownAs string) error {
	r.files = []string{shownAs}
	l := &lines{bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop))), diag.Pos{File: shownAs}}
	var words []string
	for len(words) == 0 && l.next() {
		words = strings.Fields(l.pos.Text)
	}
	switch {
	case len(words) > 0 && (words[0] == "num_ranks" || words[0][0] == '/'):
		r.readGOAL(l)
	case len(words) > 0 && slices.ContainsFunc(simAIPolicies, func(policy string) bool { return strings.HasPrefix(words[0], policy) }):
		r.readSimAI(l)
	default:
		r.diags.Errorf(diag.Pos{File: shownAs}, "this is not a trace that sluice knows").
			Hintf("a GOAL file starts with `num_ranks`, one of SimAI with a policy such as HYBRID_TRANSFORMER, and Chakra's end in .et")
		return nil
	}
	return l.Err()
}

// add packs a rank's graph, or reports its cycle.
func (r *reader) add(rank int, g *graph) {
	stream, cyclic := g.pack()
	if cyclic != nil {
		r.Errorf(r.diags, rank, cyclic, "this operation waits for itself, by way of its dependencies").Hintf("remove one dependency of the cycle")
	}
	stream, err := r.spool.keep(stream)
	if err != nil {
		r.diags.Errorf(diag.Pos{File: r.files[min(rank, len(r.files)-1)]}, "cannot set this long trace aside: %v", err).Hintf("point TMPDIR at a folder with room")
	}
	r.Streams[rank] = stream
}
