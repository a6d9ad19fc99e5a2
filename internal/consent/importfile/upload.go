package importfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/awda/awda/shop"
)

// Spool copies a file that is arriving to disk, where it takes no memory while it
// waits to be read. It refuses as Read does. The copy is gone once it is closed.
func Spool(file io.Reader) (io.ReadSeekCloser, error) {
	spooled, err := os.CreateTemp("", "awda-upload-")
	if err != nil {
		return nil, fmt.Errorf("keep an upload: %w", err)
	}
	// The file is unlinked at once, so that a crash cannot leave its addresses on the disk.
	if err = os.Remove(spooled.Name()); err == nil {
		_, err = io.Copy(spooled, &upload{file: file})
	}
	if err != nil {
		_ = spooled.Close() // nothing in it is needed
		return nil, err
	}
	return spooled, nil
}

// upload turns a file that breaks off or is too long into a refusal, so that neither is reported as a fault of the disk.
type upload struct {
	file io.Reader
	size int
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.file.Read(p)
	switch u.size += n; {
	case u.size > MaxBytes:
		return 0, ErrTooManyBytes
	case err != nil && !errors.Is(err, io.EOF):
		return 0, shop.Refuse(FileField, errFileCutShort(err.Error()))
	}
	return n, err
}
