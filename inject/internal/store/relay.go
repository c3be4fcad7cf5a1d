package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
)

const (
	chunkSize = 256 << 10
	chunks    = 8
)

var chunkPool = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// writeFile makes a new file from in, and gives the same bytes to sum.
func writeFile(ctx context.Context, path string, mode fs.FileMode, in io.Reader, sum io.Writer) (int64, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return 0, err
	}
	size, err := relay(ctx, io.MultiWriter(sum, &writeBehind{file: f}), in)
	return size, errors.Join(err, f.Chmod(mode), f.Close())
}

// relay is io.Copy with reading and writing side by side, so that inflating, which takes longest,
// never waits for hashing or the disk.
func relay(ctx context.Context, out io.Writer, in io.Reader) (size int64, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	full := make(chan []byte, chunks)
	var writer sync.WaitGroup
	writer.Go(func() {
		for chunk := range full {
			if ctx.Err() == nil {
				if _, err := out.Write(chunk); err != nil {
					stop(err)
				}
			}
			chunkPool.Put((*[chunkSize]byte)(chunk[:chunkSize]))
		}
	})
	for err == nil && ctx.Err() == nil {
		// io.ReadFull would make an archive that is cut short look like one that ends.
		chunk, filled := chunkPool.Get().(*[chunkSize]byte), 0
		for n := 0; filled < chunkSize && err == nil; filled += n {
			n, err = in.Read(chunk[filled:])
		}
		size += int64(filled)
		full <- chunk[:filled]
	}
	close(full)
	writer.Wait()
	if err == nil || err == io.EOF { //nolint:errorlint // only a bare EOF is the end
		err = context.Cause(ctx)
	}
	return size, err
}

// writeBehind has the kernel write a file out as it grows. Dirty pages count against a container's
// memory limit, and under cgroup v1 nothing else holds back a fast writer before it is killed.
type writeBehind struct {
	file             *os.File
	written, started int64
}

func (w *writeBehind) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if w.written += int64(n); w.written-w.started >= 8<<20 {
		startWriteback(w.file, w.started, w.written-w.started)
		w.started = w.written
	}
	return n, err
}
