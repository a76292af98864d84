package load

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/seatbelt/seatbelt/schema"
)

// The largest files that are read.
const (
	maxFileSize    = 16 << 20
	maxProjectSize = 256 << 10 // until it is trusted
	maxKeySize     = 64 << 10
)

// A reading is what one look at the disk found.
type reading struct {
	text    string
	missing bool
	failure string
}

// inputs are all the looks at the disk that a load depended on. Its result is
// current for as long as each finds the same. Comparing content, not size and
// time, misses no edit, and costs little for files this small.
type inputs []input

type input struct {
	look  func() reading
	found reading
}

func (in *inputs) look(look func() reading) reading {
	found := look()
	*in = append(*in, input{look, found})
	return found
}

func (in *inputs) read(path string, limit int64) reading {
	return in.look(func() reading { return readFile(path, limit) })
}

func (in inputs) changed() bool {
	return slices.ContainsFunc(in, func(i input) bool { return i.look() != i.found })
}

func readFile(path string, limit int64) reading {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		if _, err := os.Lstat(path); err == nil {
			return reading{failure: "it is a link to a file that does not exist"}
		}
		return reading{missing: true}
	case err != nil:
		return failed(err)
	case !info.Mode().IsRegular(): // opening a pipe could wait for ever
		return reading{failure: "it is not a regular file"}
	}
	file, err := os.Open(path)
	if err != nil {
		return failed(err)
	}
	defer file.Close()
	var text strings.Builder
	text.Grow(int(min(info.Size(), limit)))
	if _, err := io.CopyBuffer(&text, io.LimitReader(file, limit+1), make([]byte, 4<<10)); err != nil {
		return failed(err)
	}
	if int64(text.Len()) > limit {
		return reading{failure: fmt.Sprintf("it is larger than %d KiB", limit>>10)}
	}
	return reading{text: text.String()}
}

func failed(err error) reading {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return reading{failure: err.Error()}
}

// problem says why a policy could not be read, or is nil.
func (r reading) problem(path string) error {
	switch {
	case r.missing:
		return schema.Problem{Pos: schema.Pos{File: path}, Message: `there is no such file; "seatbelt init -p FILE" writes one`}
	case r.failure != "":
		return schema.Problem{Pos: schema.Pos{File: path}, Message: "cannot read this file: " + r.failure}
	}
	return nil
}
