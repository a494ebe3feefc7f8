package infile

import (
	"context"
	"io"
	"os"
)

// A wait for a pipe or a terminal cannot be cancelled. So it is left to a goroutine, which the command's exit ends.

// untilDone runs work, and abandons it when the context ends.
func untilDone(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		return err
	}
}

// OpenFile is [os.OpenFile] until the context ends. Opening a named pipe waits for its other end.
func OpenFile(ctx context.Context, path string, flag int) (*os.File, error) {
	var file *os.File
	err := untilDone(ctx, func() (err error) {
		file, err = os.OpenFile(path, flag, 0o666)
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// WriterUntilDone returns a writer that waits for a slow reader only until the context ends.
func WriterUntilDone(ctx context.Context, w io.Writer) io.Writer { return impatientWriter{ctx, w} }

type impatientWriter struct {
	ctx context.Context
	out io.Writer
}

func (w impatientWriter) Write(p []byte) (int, error) {
	err := untilDone(w.ctx, func() error {
		_, err := w.out.Write(p)
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(p), nil
}
