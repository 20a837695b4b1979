package sandbox

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A store does not know which files its tapes came from, and a copy would serve a cheat as well. So
// whatever could be market data is withheld, by its name or by its first bytes.
var (
	dataExtensions = strings.Fields(`.csv .tsv .psv .jsonl .ndjson .parquet .pq .dbn .feather .arrow .h5 .hdf5 .db .sqlite .sqlite3 .duckdb
		.xls .xlsx .gz .zst .bz2 .xz .lz4 .7z .tar .tgz .zip .backup .blk`)
	// dataMagics begin gzip, zstd, xz, Parquet, DBN, Arrow and SQLite files.
	dataMagics = []string{"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd7zXZ", "PAR1", "DBN\x01", "DBN\x02", "DBN\x03", "ARROW1", "SQLite format"}
	// zippedCode lists the zip files that hold programs or weights.
	zippedCode = strings.Fields(".jar .pyz .pex .whl .egg .pt .pth .npz .keras")
)

const (
	headBytes = 32 << 10
	// Text is data if it has this many times in it, and digits make up this much of what is not space.
	leastTimes        = 3
	leastDigitPercent = 15
)

// timePattern matches a date, a time of day, a count since an epoch, and seconds since midnight at the start of a row.
var timePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?:\d\d\b|(^|[^\w.])\d{8,19}\b|^\d{5}(\.\d+)?[,;\t]`)
})

func hasExtension(path string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func hasDataName(path string) bool { return hasExtension(path, dataExtensions) }

// isData takes a file that it cannot read for data.
func isData(path string) bool {
	if hasDataName(path) {
		return true
	}
	head, err := headOf(path)
	switch {
	case err != nil:
		return true
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return !hasExtension(path, zippedCode)
	case bytes.HasPrefix(head, []byte("\x7fELF")), hasExtension(path, []string{".safetensors", ".gguf"}):
		// The headers of weights are tables of offsets, which look like times.
		return false
	}
	return slices.ContainsFunc(dataMagics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }) || isTable(head)
}

func headOf(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, headBytes))
}

// isTable reports whether text is rows of times and numbers, in any layout.
func isTable(text []byte) bool {
	text = bytes.ReplaceAll(text, []byte{0}, nil) // UTF-16 has these between its letters
	digits, marks := 0, 0
	for _, b := range text {
		if b > ' ' {
			marks++
		}
		if b >= '0' && b <= '9' {
			digits++
		}
	}
	return digits*100 >= marks*leastDigitPercent && len(timePattern().FindAllIndex(text, leastTimes)) == leastTimes
}
