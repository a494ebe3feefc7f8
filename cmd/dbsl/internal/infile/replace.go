package infile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-dbsl/go-dbsl/internal/scratch"
)

const bufferSize = 1 << 18

// TextError is a fault in the text that [File.Replace] copies. It is reported at the line that the copy has reached.
type TextError struct{ Err error }

func (e TextError) Error() string { return e.Err.Error() }

// Replace puts a temporary file with what write writes in the file's place.
func (f *File) Replace(ctx context.Context, write func(io.Writer) error) error {
	handle, err := scratch.CreateOpenable(f.options.TempDir)
	if err != nil {
		return fmt.Errorf("making a temporary file in TempDir: %w", err)
	}
	counter := &copyCounter{report: func(size int64) { f.options.Progress("copying "+f.Name, size, 0) }}
	out := bufio.NewWriterSize(io.MultiWriter(handle, counter), bufferSize)
	err = untilDone(ctx, func() error {
		err := write(out)
		if flushErr := out.Flush(); flushErr != nil {
			return fmt.Errorf("copying %s to TempDir: %w", f.Name, flushErr)
		}
		switch line := cmp.Or(counter.feeds, counter.returns) + 1; {
		case err == nil:
			return nil
		case errors.As(err, new(encodingError)):
			return f.Fault(line, "", fmt.Errorf("%w: the file is damaged, or --encoding must name another", err))
		case errors.As(err, new(TextError)):
			return f.Fault(line, "", err)
		}
		return f.Fault(0, "", err)
	})
	f.Close()
	f.Handle, f.closer = handle.File, handle
	if err == nil {
		f.Size = counter.size
	}
	return err
}

// copyCounter counts the bytes and the line ends that are written to it.
type copyCounter struct {
	size           int64
	feeds, returns int
	report         func(size int64)
}

func (c *copyCounter) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	c.feeds += bytes.Count(p, []byte{'\n'})
	c.returns += bytes.Count(p, []byte{'\r'})
	c.report(c.size)
	return len(p), nil
}
