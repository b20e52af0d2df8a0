package postgres

import (
	"bufio"
	"context"
	"net"
	"time"
)

// readSize spares a scan most of its system calls. By itself lib/pq reads 4 KB at a time.
const readSize = 128 << 10

// A dialer makes connections whose reads are buffered.
type dialer struct{}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, 0)
}

func (dialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	return buffered((&net.Dialer{Timeout: timeout}).DialContext(context.Background(), network, address))
}

func (dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return buffered(new(net.Dialer).DialContext(ctx, network, address))
}

func buffered(conn net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	return bufferedConn{conn, bufio.NewReaderSize(conn, readSize)}, nil
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
