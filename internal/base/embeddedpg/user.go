package embeddedpg

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// osUser is the operating-system user that PostgreSQL runs as. The zero value is the user that Awda runs as.
type osUser struct {
	credential *syscall.Credential
}

// osUserFor picks the user for a data directory. PostgreSQL refuses to run as root, so if
// Awda is root it picks the owner of the existing data, or else the user postgres or nobody.
func osUserFor(data string) (osUser, error) {
	if os.Geteuid() != 0 {
		return osUser{}, nil
	}
	var stat syscall.Stat_t
	if err := syscall.Stat(data, &stat); err == nil {
		if stat.Uid == 0 {
			return osUser{}, errors.New("root owns the data, and PostgreSQL never runs as root; run: chown -R postgres: " + data)
		}
		return osUser{&syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if found, err := user.Lookup(name); err == nil {
			uid, errUID := strconv.ParseInt(found.Uid, 10, 64)
			gid, errGID := strconv.ParseInt(found.Gid, 10, 64)
			return osUser{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(errUID, errGID)
		}
	}
	return osUser{}, errors.New("PostgreSQL never runs as root, and there is no user postgres or nobody; run Awda as another user")
}

func (u osUser) isOther() bool { return u.credential != nil }

func (u osUser) chown(path string) error {
	if !u.isOther() {
		return nil
	}
	return os.Chown(path, int(u.credential.Uid), int(u.credential.Gid))
}
