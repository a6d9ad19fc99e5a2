package embeddedpg

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// ErrInUse reports that another process runs the cluster.
var ErrInUse = errors.New("another Awda is using this directory; stop it, or set AWDA_DATABASE_URL to run several on one database")

// lockDir claims dir until the file is closed or this process dies.
func lockDir(dir string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, "postgres.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := tryLock(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func tryLock(file *os.File) error {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrInUse
	}
	return err
}
