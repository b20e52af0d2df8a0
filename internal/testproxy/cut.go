package testproxy

import "bytes"

// A Direction is the way that bytes travel.
type Direction bool

// The directions.
const (
	ToServer Direction = true
	ToClient Direction = false
)

// A Cutter sees the traffic of all connections, one piece at a time, until it cuts one. It returns
// how many bytes of the piece pass, and whether that connection then ends.
type Cutter func(direction Direction, data []byte) (n int, cut bool)

// AfterBytes cuts the connection that carries the byte after the first n.
func AfterBytes(n int64) Cutter {
	return func(_ Direction, data []byte) (int, bool) {
		if n < int64(len(data)) {
			return int(n), true
		}
		n -= int64(len(data))
		return len(data), false
	}
}

// LoseRequest keeps from the server the first request that is just this statement.
func LoseRequest(statement string) Cutter {
	return func(direction Direction, data []byte) (int, bool) {
		if requests(direction, data, statement) {
			return 0, true
		}
		return len(data), false
	}
}

// LoseAnswer lets that request through, and loses the next answer.
func LoseAnswer(statement string) Cutter {
	sent := false
	return func(direction Direction, data []byte) (int, bool) {
		if sent && direction == ToClient {
			return 0, true
		}
		sent = sent || requests(direction, data, statement)
		return len(data), false
	}
}

// requests knows the unencrypted protocols of MySQL and of PostgreSQL, which adds a zero byte.
func requests(direction Direction, data []byte, statement string) bool {
	const header = 5
	return direction == ToServer && len(data) > header && string(bytes.TrimSuffix(data[header:], []byte{0})) == statement
}
