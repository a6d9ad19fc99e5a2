package embeddedpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// AnyMajor stands for whichever major version is the newest.
const AnyMajor = 0

const (
	oldestMajor = 15
	installHint = "install it (apt-get install postgresql, dnf install postgresql-server, " +
		"or brew install postgresql@17), or set AWDA_DATABASE_URL"
)

// missingVersionAdvice takes the major version of the data and the cluster's directory.
// No other version can read the data, not even to upgrade it.
const missingVersionAdvice = `The data was left as it is.
Install that version again, beside any other: apt-get install postgresql-%[1]d, or on any system
    micromamba create -y -p /opt/postgresql-%[1]d -c conda-forge postgresql=%[1]d
    export PATH="$PATH:/opt/postgresql-%[1]d/bin"
Awda then starts as before. To move the data to the newest version that is installed, stop Awda and run
    awda backup upgrade.dump
    mv "%[2]s" "%[2]s-%[1]d"
    awda restore upgrade.dump
Then start Awda, and lift the pause on the console's fleet page`

// installation is one major version's binaries.
type installation struct {
	dir   string
	major int
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// binaryDirs lists where a server may be. scripts/setup looks in the same places.
func binaryDirs() []string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",
		"/usr/pgsql-*/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	} {
		matches, _ := filepath.Glob(pattern) // only a malformed pattern is an error
		dirs = append(dirs, matches...)
	}
	return dirs
}

// FindServer returns the directory that holds the programs of a major version.
func FindServer(ctx context.Context, major int) (dir string, err error) {
	found := findInstallations(ctx, "postgres", binaryDirs())
	if err := ctx.Err(); err != nil {
		return "", err
	}
	chosen, err := choose(found, major)
	return chosen.dir, err
}

// findInstallations returns those that have a program. A machine may have clients without a server.
func findInstallations(ctx context.Context, program string, dirs []string) []installation {
	var found []installation
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue
		}
		path, err := filepath.EvalSymlinks(filepath.Join(dir, program))
		if err != nil {
			continue
		}
		banner, _ := exec.CommandContext(ctx, path, "--version").Output() // a broken one has no banner
		if match := versionPattern.FindSubmatch(banner); match != nil {
			major, _ := strconv.Atoi(string(match[1]))
			found = append(found, installation{filepath.Dir(path), major})
		}
	}
	return found
}

// choose returns the wanted major version, or for AnyMajor the newest.
func choose(found []installation, wanted int) (installation, error) {
	var newest installation
	for _, candidate := range found {
		if candidate.major == wanted {
			return candidate, nil
		}
		if candidate.major > newest.major {
			newest = candidate
		}
	}
	switch {
	case wanted != AnyMajor:
		return installation{}, fmt.Errorf("the data needs PostgreSQL %d, which is not installed", wanted)
	case len(found) == 0:
		return installation{}, fmt.Errorf("PostgreSQL %d or later is not installed; %s", oldestMajor, installHint)
	case newest.major < oldestMajor:
		return installation{}, fmt.Errorf("found PostgreSQL %d but need %d or later; %s", newest.major, oldestMajor, installHint)
	}
	return newest, nil
}

// dataMajor returns the version that wrote the data, or AnyMajor if there is none yet.
func dataMajor(data string) (int, error) {
	if _, err := os.Lstat(data); errors.Is(err, fs.ErrNotExist) {
		return AnyMajor, nil
	}
	text, err := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("%s is not a cluster that this user can read, and was left as it is: %w", data, err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 0, fmt.Errorf("read the version of the data: %w", err)
	}
	return major, nil
}
