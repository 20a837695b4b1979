package program

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/windhover-sim/windhover/canon"
)

// The extensions of files that decide what a program does. Other files may be its logs or its
// state, and an identity that moved with those could never be resumed.
const (
	codeExtensions    = ".py .pyz .js .mjs .cjs .ts .rb .pl .php .lua .r .jl .sh .bash .ps1 .bat .cmd .awk .jq .go .java .jar .dll .exe .wasm"
	settingExtensions = ".json .yaml .yml .toml .ini .cfg .conf .kestrel .onnx .pt .pkl .safetensors .gguf .md"
	// outputExtensions are of files whose very names say nothing of the program.
	outputExtensions = ".log .out .pid"
)

// source is what a command's words show of its program.
type source struct {
	id canon.Hash
	// files counts those whose contents are in the id.
	files int
	// named holds every word as the path that it would be, and the code in any folder among them.
	named []string
}

// fingerprint identifies a command by its words, with each source file standing for its
// contents and other paths for their last part, and by the code that those import. So a program keeps its identity when it is moved or run on
// another machine, and loses it when it is edited or given other arguments.
func fingerprint(command string) (found source, err error) {
	words, err := shlex.Split(strings.ReplaceAll(command, string(filepath.Separator), "/"))
	if err != nil {
		// The shell's quoting is richer than this reader's, and the shell has the last word.
		words = strings.Fields(command)
	}
	if len(words) == 0 {
		return found, errors.New("exec: needs a command, such as exec:python3 agent.py")
	}
	var parts, scripts []string
	folder, searched := "", os.Getenv("PYTHONPATH")
	for i, word := range words {
		if strings.HasPrefix(strings.TrimLeft(word, "12"), ">") || i > 0 && strings.HasSuffix(words[i-1], ">") {
			continue
		}
		if name, value, assigns := strings.Cut(word, "="); assigns && !strings.Contains(name, "/") {
			if parts, word = append(parts, name), value; name == "PYTHONPATH" {
				searched = value
			}
		}
		path := locate(word, folder)
		if i > 0 && words[i-1] == "cd" {
			folder = path
			continue
		}
		if i > 0 && words[i-1] == "-m" {
			path = pythonModule(word, folder)
		}
		sources := sourcesAt(path)
		found.named = append(append(found.named, path), sources...)
		if !strings.Contains(word, "/") {
			found.named = append(found.named, word) // it may be a command on PATH
		}
		switch {
		case i == 0 && len(sources) > 0 && isInterpreter(word):
			parts, sources = append(parts, filepath.Base(word)), nil
		case len(sources) > 0, hasExtension(word, outputExtensions):
		case isPath(word, path):
			parts = append(parts, filepath.Base(word))
		default:
			parts = append(parts, word)
		}
		for _, file := range sources {
			hash, err := hashFile(file)
			if err != nil {
				return found, fmt.Errorf("cannot read the program: %w", err)
			}
			parts, scripts = append(parts, hash.String()), append(scripts, file)
			found.files++
		}
	}
	if found.id, err = canon.ID(parts); err != nil {
		return found, err
	}
	imported, err := importedBy(scripts, folder, searched)
	if err != nil {
		return found, err
	}
	err = found.include(imported)
	return found, err
}

// include adds the code among some other files to the id.
func (s *source) include(paths []string) error {
	parts := []canon.Hash{s.id}
	for _, path := range paths {
		if hasExtension(path, codeExtensions) {
			hash, err := hashFile(path)
			if err != nil {
				return fmt.Errorf("cannot read the program: %w", err)
			}
			parts = append(parts, hash)
		}
	}
	if len(parts) == 1 {
		return nil
	}
	var err error
	s.id, err = canon.ID(parts)
	s.files += len(parts) - 1
	return err
}

// isPath tells logs/calls.txt from 1/3 and vendor/model.
func isPath(word, located string) bool {
	_, err := os.Stat(filepath.Dir(located))
	return !strings.Contains(word, "\n") && (err == nil || filepath.IsAbs(located))
}

// locate finds a word's file as the shell would.
func locate(word, folder string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = "$HOME/" + rest
	}
	if word = os.ExpandEnv(word); word == "" || filepath.IsAbs(word) {
		return word
	}
	return filepath.Join(folder, word)
}

func pythonModule(name, folder string) string {
	path := filepath.Join(folder, strings.ReplaceAll(name, ".", "/"))
	if _, err := os.Stat(path); err != nil {
		return path + ".py"
	}
	return path
}

// isInterpreter spots a runtime that is named by its path. Its bytes differ between machines
// that run the same agent.
func isInterpreter(word string) bool {
	name := strings.TrimRight(strings.TrimSuffix(filepath.Base(word), ".exe"), "0123456789.")
	return slices.Contains(strings.Fields("python pypy node deno bun ruby perl php lua Rscript julia java dotnet go uv env sh bash"), name)
}

// sourcesAt returns the file at a path if it is code or settings, or the code in a folder.
func sourcesAt(path string) []string {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil
	case info.IsDir():
		var sources []string
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if entry.Type().IsRegular() && hasExtension(entry.Name(), codeExtensions) {
				sources = append(sources, filepath.Join(path, entry.Name()))
			}
		}
		return sources
	case info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || hasExtension(path, codeExtensions+" "+settingExtensions)):
		return []string{path}
	}
	return nil
}

func hasExtension(path, extensions string) bool {
	return slices.Contains(strings.Fields(extensions), strings.ToLower(filepath.Ext(path)))
}

func hashFile(path string) (canon.Hash, error) {
	file, err := os.Open(path)
	if err != nil {
		return canon.Hash{}, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return canon.Hash(hash.Sum(nil)), err
}
