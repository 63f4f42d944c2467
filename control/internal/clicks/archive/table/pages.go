package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The library's reader of pages is made for reading all of them, and a report on some links reads few.
// So pages are found and fetched here, with one read each, and the library decompresses and decodes them.

var (
	errIndex = errors.New("an index of pages is damaged")
	errRuns  = errors.New("a page of dictionary indexes is damaged")
)

// pages fetches those of one column of a row group. Its buffers are used again for other columns.
type pages struct {
	from      *io.SectionReader
	chunk     *format.ColumnChunk
	locations []format.PageLocation

	protocol      thrift.CompactProtocol
	header        format.PageHeader
	stored, plain []byte
}

func (p *pages) open(from *io.SectionReader, chunk *format.ColumnChunk) (err error) {
	p.from = from
	p.chunk = chunk
	if err := p.fetch(chunk.OffsetIndexOffset, int64(chunk.OffsetIndexLength)); err != nil {
		return err
	}
	p.locations, err = appendLocations(p.locations[:0], p.stored)
	return err
}

func (p *pages) fetch(offset, size int64) error {
	if offset < 0 || size <= 0 || size > p.from.Size()-offset {
		return errors.New("a part of the file lies outside it")
	}
	p.stored = slices.Grow(p.stored[:0], int(size))[:size]
	_, err := p.from.ReadAt(p.stored, offset)
	return err
}

// read returns a page's values, still encoded, until the next call.
func (p *pages) read(offset, size int64) (_ []byte, err error) {
	if err := p.fetch(offset, size); err != nil {
		return nil, err
	}
	p.header = format.PageHeader{}
	if err := thrift.NewDecoder(p.protocol.NewReaderFromBytes(p.stored)).Decode(&p.header); err != nil {
		return nil, err
	}
	headerSize := size - int64(p.header.CompressedPageSize)
	if headerSize <= 0 || headerSize > size {
		return nil, errors.New("a page has the wrong size")
	}
	body := p.stored[headerSize:]
	if p.header.CRC != 0 && uint32(p.header.CRC) != crc32.ChecksumIEEE(body) {
		return nil, errors.New("a page's checksum does not match")
	}
	compressed := p.header.DataPageHeaderV2.V.IsCompressed
	if p.chunk.MetaData.Codec == format.Uncompressed || compressed.Valid && !compressed.V {
		return body, nil
	}
	p.plain, err = parquet.LookupCompressionCodec(p.chunk.MetaData.Codec).Decode(p.plain[:0], body)
	return p.plain, err
}

// data is read for a page that must have so many values.
func (p *pages) data(number int, values int64) ([]byte, error) {
	at := p.locations[number]
	encoded, err := p.read(at.Offset, int64(at.CompressedPageSize))
	if has := p.header.DataPageHeaderV2.V.NumValues; err == nil && int64(has) != values {
		return nil, fmt.Errorf("a page has %d values in place of %d", has, values)
	}
	return encoded, err
}

func (p *pages) dictionary() ([]byte, error) {
	start := p.chunk.MetaData.DictionaryPageOffset
	return p.read(start, p.chunk.MetaData.DataPageOffset-start)
}

// appendLocations reads Parquet's OffsetIndex, which is in Thrift's compact protocol, several times as fast as reflection does.
func appendLocations(locations []format.PageLocation, index []byte) ([]format.PageLocation, error) {
	const nextIsInt32, nextIsInt64, nextIsList, longList = 0x15, 0x16, 0x19, 15
	if len(index) < 2 || index[0] != nextIsList {
		return nil, errIndex
	}
	count := uint64(index[1] >> 4)
	index = index[2:]
	if count == longList {
		var size int
		count, size = binary.Uvarint(index)
		index = index[max(size, 0):]
	}
	for range count {
		var fields [3]int64
		for i, mark := range [...]byte{nextIsInt64, nextIsInt32, nextIsInt64} {
			if len(index) == 0 || index[0] != mark {
				return nil, errIndex
			}
			var size int
			if fields[i], size = binary.Varint(index[1:]); size <= 0 {
				return nil, errIndex
			}
			index = index[1+size:]
		}
		index = bytes.TrimPrefix(index, []byte{0})
		locations = append(locations, format.PageLocation{Offset: fields[0], CompressedPageSize: int32(fields[1]), FirstRowIndex: fields[2]})
	}
	if len(locations) == 0 || locations[0].FirstRowIndex != 0 {
		return nil, errIndex
	}
	return locations, nil
}

// pickIndexes decodes only some rows, in order, of a page in the encoding RLE_DICTIONARY. That is a width in bits,
// and runs that either repeat one value or pack eight at a time.
func pickIndexes(indexes []int32, page []byte, rows []uint16) error {
	if len(page) == 0 || page[0] > 32 {
		return errRuns
	}
	width := int(page[0])
	page = page[1:]
	for first := 0; len(rows) > 0; {
		head, headSize := binary.Uvarint(page)
		// A repeated value is as if packed with no distance from one to the next.
		count := int(uint32(head) >> 1)
		size := (width + 7) / 8
		stride := 0
		if head&1 == 1 {
			size = count * width
			count *= 8
			stride = width
		}
		if headSize <= 0 || size > len(page)-headSize {
			return errRuns
		}
		page = page[headSize:]
		for ; len(rows) > 0 && int(rows[0]) < first+count; rows = rows[1:] {
			bit := (int(rows[0]) - first) * stride
			indexes[rows[0]] = int32(wordAt(page[bit/8:]) >> (bit % 8) & (1<<width - 1))
		}
		page = page[size:]
		first += count
	}
	return nil
}

func wordAt(data []byte) uint64 {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data)
	}
	var padded [8]byte
	copy(padded[:], data)
	return binary.LittleEndian.Uint64(padded[:])
}
