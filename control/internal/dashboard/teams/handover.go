package teams

import (
	"fmt"
	"net/url"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/store"
)

type handoverPage struct {
	From       store.Profile
	Recipients []dashboard.Option
	Form       dashboard.Form
}

func (p *pages) showHandover(c *dashboard.Call, form dashboard.Form) error {
	from, err := p.Accounts.FindOwner(c.Actor, c.Query("from"))
	if err != nil {
		return err
	}
	page := handoverPage{From: from, Recipients: dashboard.RecipientChoices(p.Accounts.Owners(c.Actor), from.ID), Form: form}
	return p.handoverView.Page(c, "Hand over links", page)
}

func (p *pages) handOver(c *dashboard.Call, form dashboard.Form) error {
	done, err := p.Links.HandOver(c.Context(), c.Actor, c.Query("from"), form.Text("to"))
	if err != nil {
		return c.ShowAgain(form, "to", err, p.showHandover)
	}
	message := fmt.Sprintf("Handed %s of %s to %s.", dashboard.Count(int64(done.Moved), "link", "links"), done.From, done.To)
	if done.Left > 0 {
		return c.Partly("/links?owner="+url.QueryEscape(done.From), fmt.Sprintf("%s %d could not be moved, such as %s.", message, done.Left, done.Reason), 0)
	}
	return c.Done("/links?owner="+url.QueryEscape(done.To), message)
}
