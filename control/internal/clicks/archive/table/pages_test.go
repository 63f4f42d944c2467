package table

import (
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/edgehop/edgehop/shared/testkit"
)

// FuzzPages reads back what the library has encoded from a seed, and takes any bytes without a panic.
func FuzzPages(f *testing.F) {
	for seed := range uint64(60) {
		f.Add(seed, []byte{0x19, byte(seed * 4), 0x16, 3})
		f.Add(seed+60, []byte{byte(seed), 3, 0xff})
	}
	f.Fuzz(func(t *testing.T, seed uint64, junk []byte) {
		random := rand.New(rand.NewPCG(seed, 0))
		var values []int32
		var rows []uint16
		var index format.OffsetIndex
		for row := range 1 + random.IntN(600) {
			values = append(values, random.Int32N(1<<(seed%24)))
			if row/20%2 == 1 {
				values[row] = values[row-1]
			}
			if row == 0 || random.IntN(20) == 0 {
				rows = append(rows, uint16(row))
				index.PageLocations = append(index.PageLocations, format.PageLocation{Offset: random.Int64(), CompressedPageSize: random.Int32(), FirstRowIndex: int64(row)})
			}
		}
		picked := make([]int32, len(values))
		testkit.OK(t, pickIndexes(picked, testkit.Get(parquet.RLEDictionary.EncodeInt32(nil, values))(t), rows))
		for _, row := range rows {
			testkit.Equal(t, picked[row], values[row])
		}
		encoded := testkit.Get(thrift.Marshal(new(thrift.CompactProtocol), &index))(t)
		testkit.Equal(t, testkit.Get(appendLocations(nil, encoded))(t), []format.PageLocation(index.PageLocations))

		_ = pickIndexes(picked, junk, rows)
		_, _ = appendLocations(nil, junk)
	})
}
