package embeddedpg

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// account is the user that PostgreSQL runs as. The zero value is Awda's own.
type account struct {
	credential *syscall.Credential
}

// accountFor picks another user if Awda is root, as PostgreSQL refuses to be.
// Existing data keeps its owner.
func accountFor(data string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	var stat syscall.Stat_t
	if err := syscall.Stat(data, &stat); err == nil {
		if stat.Uid == 0 {
			return account{}, errors.New("root owns the data, and PostgreSQL never runs as root; run: chown -R postgres: " + data)
		}
		return account{&syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if found, err := user.Lookup(name); err == nil {
			uid, errUID := strconv.ParseInt(found.Uid, 10, 64)
			gid, errGID := strconv.ParseInt(found.Gid, 10, 64)
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(errUID, errGID)
		}
	}
	return account{}, errors.New("PostgreSQL never runs as root, and there is no user postgres or nobody; run Awda as another user")
}

func (a account) isOther() bool { return a.credential != nil }

func (a account) give(path string) error {
	if !a.isOther() {
		return nil
	}
	return os.Chown(path, int(a.credential.Uid), int(a.credential.Gid))
}
