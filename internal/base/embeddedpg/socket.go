package embeddedpg

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// maxSocketPath is the limit on macOS. Linux allows four bytes more.
const maxSocketPath = 103

// socket is the directory that the server listens in. Nobody but the server's
// user and root can enter it, which is all the authentication there is.
type socket struct {
	dir       string
	temporary bool
}

// placeSocket prefers the data directory, where pg_dump and psql can find it.
func placeSocket(data string, owner osUser) (socket, error) {
	fits := len(filepath.Join(data, ".s.PGSQL."+port)) <= maxSocketPath
	if fits && !strings.Contains(data, ",") { // to a client, a comma separates hosts
		return socket{dir: data}, nil
	}
	dir, err := os.MkdirTemp("/tmp", "awda-socket-") // TMPDIR may itself be too long
	if err != nil {
		return socket{}, err
	}
	if err := owner.chown(dir); err != nil {
		return socket{}, errors.Join(err, os.Remove(dir))
	}
	return socket{dir: dir, temporary: true}, nil
}

// setting returns the value of unix_socket_directories. A relative path starts from the data directory.
func (s socket) setting() string {
	if s.temporary {
		return s.dir
	}
	return "."
}

func (s socket) remove() error {
	if !s.temporary {
		return nil
	}
	return os.RemoveAll(s.dir)
}
