package objects

import (
	"os"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

func TestTheCacheKeepsWhatWasLastUsedAndIsStillListed(t *testing.T) {
	c := testkit.Get(newCache(t.TempDir(), 30))(t)
	add := func(name string) {
		scratch := testkit.Get(c.create())(t)
		testkit.OK(t, scratch.Truncate(10), c.add(name, scratch), scratch.Close())
	}
	kept := func() (names []string) {
		for _, entry := range testkit.Get(os.ReadDir(c.dir))(t) {
			names = append(names, entry.Name())
		}
		return names
	}
	add("a")
	add("b")
	add("c")
	testkit.OK(t, c.open("a").Close())
	add("d")
	testkit.Equal(t, kept(), []string{"a", "c", "d"})
	c.keepOnly([]string{"d"}, "b", "z")
	testkit.Equal(t, kept(), []string{"a", "d"})
	testkit.Equal(t, c.bytes, 20)
}
