package embeddedpg

import (
	"bytes"
	"io"
	"os"
)

// serverLog is the file that the server writes to, across all its runs.
type serverLog struct {
	*os.File
	start int64
}

func openLog(path string) (serverLog, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return serverLog{}, err
	}
	start, err := file.Seek(0, io.SeekEnd)
	return serverLog{file, start}, err
}

// sinceOpened returns the beginning of what the server has logged in this run.
func (l serverLog) sinceOpened() []byte {
	text := make([]byte, 4096)
	n, _ := l.ReadAt(text, l.start) // a shorter log ends in EOF
	return bytes.TrimSpace(text[:n])
}
