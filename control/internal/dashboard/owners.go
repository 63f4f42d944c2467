package dashboard

import (
	"slices"
	"strconv"

	"github.com/edgehop/edgehop/control/internal/store"
)

// maxOwnerChoices bounds a menu. The API and the command line take any owner by name.
const maxOwnerChoices = 1000

// OwnerChoices turns accounts and teams into the options of a menu.
func OwnerChoices(owners []store.Profile) []Option {
	var options []Option
	for _, owner := range owners[:min(len(owners), maxOwnerChoices)] {
		option := Option{Value: owner.Name, Label: owner.Name}
		if owner.IsTeam() {
			option.Label += " (team)"
		}
		options = append(options, option)
	}
	return options
}

// RecipientChoices is OwnerChoices less those that can be given no links, and less one other.
func RecipientChoices(owners []store.Profile, except store.Account) []Option {
	return OwnerChoices(slices.DeleteFunc(slices.Clone(owners), func(p store.Profile) bool { return p.Suspended || p.ID == except }))
}

// CreationStamp tells an account or a team from an earlier one of its name.
func CreationStamp(p store.Profile) string { return strconv.FormatInt(p.CreatedAt.UnixMilli(), 10) }
