package app

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlowReaderIsServedAndOneThatStopsIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const reads = 10
		server, client := net.Pipe()
		go func() {
			for range reads {
				time.Sleep(writeTimeout - time.Second)
				_, _ = client.Read(make([]byte, 1))
			}
		}()
		for i := range reads + 1 {
			if _, err := (timedConn{server}).Write([]byte{0}); errors.Is(err, os.ErrDeadlineExceeded) != (i == reads) {
				t.Errorf("write %d of %d: %v", i+1, reads, err)
			}
		}
	})
}
