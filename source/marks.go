package source

import (
	"iter"
	"math"
	"math/bits"
)

// indexBits is the part of a position that numbers the records of a block.
const indexBits = 24

// Position returns the position of a block's record. Positions grow in source order.
func Position(block, index int) int64 { return int64(block)<<indexBits | int64(index) }

// BlockOf returns the number of the block that holds a position.
func BlockOf(position int64) int { return int(position >> indexBits) }

// Marks is a set of positions, at one bit each. The zero value is empty.
type Marks struct {
	blocks [][]uint64
	count  int64
}

func locate(position int64) (block, word int, bit uint64) {
	index := int(position & (1<<indexBits - 1))
	return BlockOf(position), index / 64, 1 << (index % 64)
}

// Add puts a position in the set.
func (m *Marks) Add(position int64) {
	block, word, bit := locate(position)
	for len(m.blocks) <= block {
		m.blocks = append(m.blocks, nil)
	}
	for len(m.blocks[block]) <= word {
		m.blocks[block] = append(m.blocks[block], 0)
	}
	if m.blocks[block][word]&bit == 0 {
		m.blocks[block][word] |= bit
		m.count++
	}
}

// Has reports whether a position is in the set.
func (m *Marks) Has(position int64) bool {
	block, word, bit := locate(position)
	return block < len(m.blocks) && word < len(m.blocks[block]) && m.blocks[block][word]&bit != 0
}

// Next returns the least position in the set that is at least from, or [math.MaxInt64].
func (m *Marks) Next(from int64) int64 {
	block, word, bit := locate(from)
	for wanted := ^(bit - 1); block < len(m.blocks); block, word, wanted = block+1, 0, math.MaxUint64 {
		for ; word < len(m.blocks[block]); word, wanted = word+1, math.MaxUint64 {
			if found := m.blocks[block][word] & wanted; found != 0 {
				return Position(block, word*64+bits.TrailingZeros64(found))
			}
		}
	}
	return math.MaxInt64
}

// Len returns the number of positions.
func (m *Marks) Len() int64 { return m.count }

// Touches reports whether any record of a block is in the set.
func (m *Marks) Touches(block int) bool { return block < len(m.blocks) && len(m.blocks[block]) > 0 }

// In yields, in order, the indexes of a block's records that are in the set.
func (m *Marks) In(block int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if !m.Touches(block) {
			return
		}
		for i, word := range m.blocks[block] {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
