package table

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

// frozen holds twoPages, as version 2 first wrote them.
const frozen = "testdata/version2.parquet"

// twoPages has every column vary.
func twoPages() []Row {
	rows := make([]Row, PageRows+100)
	for i := range rows {
		n := int64(i)
		rows[i] = Row{Time: 1_893_456_000_000 + 7*n, LinkID: n / 50, Code: fmt.Sprint("code", n/50), Bot: i%11 == 0, Visitor: 1<<48 - 1 - n%5, Delay: n % 3}
		for column, text := range rows[i].Texts() {
			if name := i / 5 % (2 + column*column); name > 0 {
				*text = fmt.Sprint(Text(column), " é", name)
			}
		}
	}
	return rows
}

func readAll(content []byte) (rows []Row, err error) {
	defer Recover(&err)
	file, err := Open(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	g := file.Group(0)
	defer g.Close()
	rows = make([]Row, g.Rows)
	for i := range g.Rows {
		g.Read(i, &rows[i])
	}
	return rows, g.Err()
}

func TestAFileOfVersion2ReadsBackWhole(t *testing.T) {
	want := twoPages()
	var fresh bytes.Buffer
	w := NewWriter(&fresh)
	for i := range want {
		testkit.OK(t, w.Write(&want[i]))
	}
	testkit.Get(w.Close())(t)
	for _, content := range [][]byte{testkit.Get(os.ReadFile(frozen))(t), fresh.Bytes()} {
		testkit.Equal(t, slices.Equal(testkit.Get(readAll(content))(t), want), true)
	}
}

func TestDamageToAPageOrADictionaryIsFound(t *testing.T) {
	content := testkit.Get(os.ReadFile(frozen))(t)
	file := testkit.Get(Open(bytes.NewReader(content), int64(len(content))))(t)
	pops := file.Group(0).Texts[PoP].chunk.MetaData // which is not compressed, so only a checksum can tell
	for _, end := range []int64{pops.DataPageOffset, pops.DictionaryPageOffset + pops.TotalCompressedSize} {
		damaged := slices.Clone(content)
		damaged[end-1] ^= 1
		if _, err := readAll(damaged); err == nil {
			t.Errorf("a change before byte %d was not found", end)
		}
	}
}
