package feed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/windhover-sim/windhover/internal/ingest/feed/evidence"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Source is a file, an entry of a zip archive, or a live feed.
type Source struct {
	// Name is the path, with an entry's name after it.
	Name string
	// Size is the number of bytes as stored.
	Size int64
	// Found says that the source was in a folder or archive, and not named by the user.
	Found bool
	// Live says that rows are wanted as they arrive. A live source can be read only once.
	Live bool
	// Interval is the length of bars that state none, once it has been found.
	Interval time.Duration

	// What earlier readings have found: of its bars, its volumes, its zone, its plain tickers and its rows without prices.
	survey              *evidence.Bars
	volumeFault         *volumeFault
	zone                string
	unzoned             *unzoned
	wallEpochs          bool
	kinds               map[string]instrument.Kind
	padded, mayBePadded bool

	path  string
	entry int // in the archive at path, or -1
	set   *Sources
	feed  io.Reader
}

// LiveSource returns a source that reads a feed as it arrives.
func LiveSource(name string, feed io.Reader) *Source {
	return &Source{Name: name, Live: true, feed: feed}
}

// Base returns the source's file name in lower case, without the endings of compression.
func (s *Source) Base() string {
	base := strings.ToLower(path.Base(filepath.ToSlash(s.Name)))
	return strings.TrimSuffix(strings.TrimSuffix(base, ".gz"), ".zst")
}

// Siblings returns all the sources of the load that this one is part of, itself included.
func (s *Source) Siblings() []*Source {
	if s.set == nil {
		return []*Source{s}
	}
	return s.set.List
}

// SymbologyName is that of the files in which Databento says which symbol each of its numbers is.
const SymbologyName = "symbology.json"

// Symbology returns the files of that name which were found among the load's.
func (s *Source) Symbology() []*Source {
	if s.set == nil {
		return nil
	}
	return s.set.symbology
}

// Beside returns the file of another name in the source's folder, if there is one.
func (s *Source) Beside(name string) *Source {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && filepath.Dir(name) == filepath.Dir(s.Name) {
		return &Source{Name: name, path: name, entry: -1, Size: info.Size()}
	}
	return nil
}

// Sources are the files that some paths lead to. They are for one goroutine at a time.
type Sources struct {
	List []*Source
	// Skipped names the files in folders and archives that are not market data by their names.
	Skipped []string
	// Coarser counts the files left out because the same data is there at a finer resolution.
	Coarser int

	seen      map[string]bool
	copies    []string
	archive   *zip.ReadCloser // the one last read
	archiveAt string
	symbology []*Source
	sampling  sampling
}

// Find lists the sources under paths. The path "-" is stdin.
func Find(paths []string, stdin io.Reader) (*Sources, error) {
	sources := &Sources{seen: map[string]bool{}}
	for _, name := range paths {
		if err := sources.addPath(name, stdin); err != nil {
			sources.Close()
			if fault, ok := errors.AsType[*fs.PathError](err); ok {
				return nil, &Error{File: fault.Path, Err: fmt.Errorf("%w: check the path", fault.Err)}
			}
			return nil, err
		}
	}
	if len(sources.List) == 0 {
		sources.Close()
		return nil, Errorf("%s holds no data files: name files ending in %s", strings.Join(paths, ", "), dataEndings)
	}
	slices.SortStableFunc(sources.List, func(a, b *Source) int { return strings.Compare(a.path, b.path) })
	return sources, nil
}

// Size is the sum of the sources' sizes.
func (s *Sources) Size() (total int64) {
	for _, source := range s.List {
		total += source.Size
	}
	return total
}

// Close releases what reading the sources has kept.
func (s *Sources) Close() {
	if s.archive != nil {
		s.archive.Close()
	}
	for _, name := range s.copies {
		os.Remove(name)
	}
	s.archive, s.copies = nil, nil
}

func (s *Sources) addPath(name string, stdin io.Reader) error {
	if name == "-" {
		return s.addCopy("stdin", stdin)
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return s.addFile(&Source{Name: name, path: name, Size: info.Size()})
	case !info.IsDir():
		pipe, err := os.Open(name)
		if err != nil {
			return err
		}
		defer pipe.Close()
		return s.addCopy(name, pipe)
	}
	return s.addFolder(name)
}

func (s *Sources) addFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil || !s.isNew(folder) {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		if isHidden(entry.Name()) {
			continue
		}
		info, err := os.Stat(name)
		switch {
		case err != nil:
		case info.IsDir():
			err = s.addFolder(name)
		case info.Mode().IsRegular() && isDataName(entry.Name()):
			err = s.addFile(&Source{Name: name, path: name, Size: info.Size(), Found: true})
		case entry.Name() == SymbologyName:
			s.symbology = append(s.symbology, &Source{Name: name, path: name, entry: -1, Size: info.Size()})
		default:
			s.Skipped = append(s.Skipped, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isNew reports whether a file or folder has yet to be met by any name, links included.
func (s *Sources) isNew(name string) bool {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name, _ = filepath.Abs(resolved)
	}
	seen := s.seen[name]
	s.seen[name] = true
	return !seen
}

// addCopy keeps what a pipe gives in a temporary file, since a source may be read more than once.
func (s *Sources) addCopy(name string, pipe io.Reader) error {
	file, err := os.CreateTemp("", "windhover-input-")
	if err != nil {
		return err
	}
	s.copies = append(s.copies, file.Name())
	size, err := io.Copy(file, &lineGuard{from: pipe})
	if err = errors.Join(err, file.Close()); err != nil {
		return &Error{File: name, Err: err}
	}
	return s.addFile(&Source{Name: name, path: file.Name(), Size: size})
}

func (s *Sources) addFile(source *Source) error {
	if !s.isNew(source.path) {
		return nil
	}
	source.set, source.entry = s, -1
	file, err := os.Open(source.path)
	if err != nil {
		return err
	}
	magic := make([]byte, len(zipMagic))
	_, _ = io.ReadFull(file, magic) // a short or unreadable file is reported when it is read
	file.Close()
	if !bytes.Equal(magic, []byte(zipMagic)) {
		s.List = append(s.List, source)
		return nil
	}
	archive, err := s.openArchive(source.path)
	if err != nil {
		return &Error{File: source.Name, Err: damagedArchive(err)}
	}
	for i, entry := range archive.File {
		name := source.Name + "/" + entry.Name
		switch {
		case entry.Name == "xl/workbook.xml" && !source.Found:
			return &Error{File: source.Name, Err: errors.New("this is an Excel workbook: save it as CSV")}
		case entry.FileInfo().IsDir() || slices.ContainsFunc(strings.Split(entry.Name, "/"), isHidden):
		case path.Base(entry.Name) == SymbologyName:
			s.symbology = append(s.symbology, &Source{Name: name, path: source.path, entry: i, Size: int64(entry.CompressedSize64)})
		case len(archive.File) > 1 && !isDataName(path.Base(entry.Name)):
			s.Skipped = append(s.Skipped, name)
		default:
			s.List = append(s.List, &Source{Name: name, path: source.path, entry: i, set: s, Size: int64(entry.CompressedSize64), Found: true})
		}
	}
	return nil
}

func (s *Sources) openArchive(name string) (*zip.ReadCloser, error) {
	if s.archive != nil && s.archiveAt == name {
		return s.archive, nil
	}
	if s.archive != nil {
		s.archive.Close()
	}
	var err error
	s.archive, err = zip.OpenReader(name)
	s.archiveAt = name
	return s.archive, err
}

const dataEndings = ".csv .tsv .txt .jsonl .ndjson .json .dbn .parquet .pq .gz .zst .zip"

func isHidden(name string) bool {
	return len(name) > 1 && name[0] == '.' && name != ".." || name == "__MACOSX"
}

func isDataName(name string) bool {
	name = strings.ToLower(name)
	ending := path.Ext(name)
	switch strings.TrimSuffix(name, ending) {
	case "license", "licence", "manifest", "metadata", "condition", "symbology":
		return false
	}
	return !strings.Contains(name, "readme") && slices.Contains(strings.Fields(dataEndings), ending)
}
