package api

import (
	"cmp"
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/store"
)

// AccountSettings are the fields to set. Those left out stay as they are.
type AccountSettings struct {
	Name       *string `json:"name,omitempty" doc:"Renames it. Its keys, links and teams stay its own, and its old name is given to no other."`
	Role       *string `json:"role,omitempty" enum:"admin,editor,member,read-only" doc:"A new account is a member by default."`
	CreateRate *int    `json:"createRate,omitempty" doc:"Links a second, in place of the server's --create-rate. 0 goes back to that."`
	Suspended  *bool   `json:"suspended,omitempty" doc:"Its keys stop working. Its links go on."`
}

// NewAccount asks for an account. Its Name hides that of the settings.
type NewAccount struct {
	Name string `json:"name" example:"marketing"`
	AccountSettings
}

// Account owns links.
type Account struct {
	Name        string        `json:"name"`
	Role        string        `json:"role" enum:"admin,editor,member,read-only"`
	CreateRate  int           `json:"createRate"`
	Suspended   bool          `json:"suspended"`
	CreatedAt   time.Time     `json:"createdAt"`
	Teams       []string      `json:"teams" nullable:"false"`
	FormerNames []string      `json:"formerNames,omitempty"`
	Scopes      []store.Scope `json:"scopes,omitempty" doc:"In reply to GET /v1/me: those of your key, if it has any."`
}

// AccountList is every account.
type AccountList struct {
	Accounts []Account `json:"accounts" nullable:"false"`
}

// NewKey asks for an API key.
type NewKey struct {
	Name      string        `json:"name" example:"newsletter" doc:"What it is for."`
	Scopes    []store.Scope `json:"scopes,omitempty" enum:"links:read,links:create,links:write,clicks:read" doc:"With none, it has its account's whole role. links:write includes links:create."`
	ExpiresAt *time.Time    `json:"expiresAt,omitempty" doc:"When it stops working. By default, and at the latest, when the key that makes it does, which may be never."`
}

// Key is an API key.
type Key struct {
	ID         string        `json:"id"`
	Name       string        `json:"name"`
	Key        string        `json:"key,omitempty" doc:"The secret, shown only when it is made."`
	CreatedAt  time.Time     `json:"createdAt"`
	RevokedAt  *time.Time    `json:"revokedAt" nullable:"true"`
	Scopes     []store.Scope `json:"scopes" nullable:"false" doc:"Empty if it has its account's whole role."`
	ExpiresAt  *time.Time    `json:"expiresAt" nullable:"true"`
	LastUsedAt *time.Time    `json:"lastUsedAt" nullable:"true" doc:"A use on another control node shows within a minute."`
	MadeBy     string        `json:"madeBy,omitempty" doc:"The ID of the key that made it, directly or by way of a sign-in link."`
	Made       KeyMade       `json:"made" doc:"What you would revoke with it."`
}

// KeyMade counts what still works of all that a key made.
type KeyMade struct {
	Keys     int `json:"keys"`
	SignIns  int `json:"signIns" doc:"Accounts with a password, session, sign-in link or invitation that stems from it."`
	Webhooks int `json:"webhooks"`
	Shares   int `json:"shares" doc:"Shared reports."`
}

// KeyList is an account's keys, oldest first.
type KeyList struct {
	Keys []Key `json:"keys" nullable:"false"`
}

// AccountName is the parameter of the operations on one account.
type AccountName struct {
	Name string `path:"name"`
}

func (s *server) presentAccount(p store.Profile) Account {
	return Account{
		Name: p.Name, Role: string(p.Role), CreateRate: p.CreateRate, Suspended: p.Suspended, CreatedAt: p.CreatedAt,
		Teams: s.Accounts.NamesOf(p.Teams), FormerNames: p.FormerNames,
	}
}

func presentKey(k accounts.KeyStatus) Key {
	return Key{
		ID: k.ID, Name: k.Name, CreatedAt: k.CreatedAt, RevokedAt: optionalTime(k.RevokedAt), MadeBy: k.MadeBy, Made: KeyMade(k.Made),
		Scopes: append([]store.Scope{}, k.Scopes...), ExpiresAt: optionalTime(k.ExpiresAt), LastUsedAt: optionalTime(k.UsedAt),
	}
}

func (a AccountSettings) settings() accounts.Settings {
	return accounts.Settings{Name: a.Name, Role: (*store.Role)(a.Role), CreateRate: a.CreateRate, Suspended: a.Suspended}
}

func (s *server) getMe(ctx context.Context, _ *struct{}) (*reply[Account], error) {
	me := s.presentAccount(actorOf(ctx).Profile)
	me.Scopes = actorOf(ctx).Scopes
	return &reply[Account]{me}, nil
}

func (s *server) addAccount(ctx context.Context, in *struct{ Body NewAccount }) (*reply[Account], error) {
	p, err := s.Accounts.Add(ctx, actorOf(ctx), in.Body.Name, in.Body.settings())
	return &reply[Account]{s.presentAccount(p)}, err
}

func (s *server) listAccounts(context.Context, *struct{}) (*reply[AccountList], error) {
	return &reply[AccountList]{AccountList{each(s.Accounts.List(), s.presentAccount)}}, nil
}

type accountInput[Body any] struct {
	AccountName
	Body Body
}

func (s *server) editAccount(ctx context.Context, in *accountInput[AccountSettings]) (*reply[Account], error) {
	p, err := s.Accounts.Edit(ctx, actorOf(ctx), in.Name, in.Body.settings())
	return &reply[Account]{s.presentAccount(p)}, err
}

func (s *server) withdrawInvitation(ctx context.Context, in *AccountName) (*struct{}, error) {
	return &struct{}{}, s.Accounts.WithdrawInvitation(ctx, actorOf(ctx), in.Name, nil)
}

func (s *server) addKey(ctx context.Context, in *accountInput[NewKey]) (*reply[Key], error) {
	p, err := s.Accounts.Find(actorOf(ctx), in.Name)
	if err != nil {
		return nil, err
	}
	limits := accounts.KeyLimits{Scopes: in.Body.Scopes, ExpiresAt: *cmp.Or(in.Body.ExpiresAt, new(time.Time))}
	key, secret, err := s.Accounts.AddLimitedKey(ctx, actorOf(ctx), p.ID, in.Body.Name, limits)
	shown := presentKey(accounts.KeyStatus{Key: key})
	shown.Key = secret
	return &reply[Key]{shown}, err
}

func (s *server) listKeys(ctx context.Context, in *AccountName) (*reply[KeyList], error) {
	p, err := s.Accounts.Find(actorOf(ctx), in.Name)
	if err != nil {
		return nil, err
	}
	keys, err := s.Accounts.ListKeys(ctx, actorOf(ctx), p.ID)
	return &reply[KeyList]{KeyList{each(keys, presentKey)}}, err
}

type keyInput struct {
	AccountName
	ID       string `path:"id"`
	KeepMade bool   `query:"keepMade" doc:"Revoke this key alone, as it has not leaked."`
}

func (s *server) revokeKey(ctx context.Context, in *keyInput) (*struct{}, error) {
	p, err := s.Accounts.Find(actorOf(ctx), in.Name)
	if err != nil {
		return nil, err
	}
	if in.KeepMade {
		return &struct{}{}, s.Accounts.RevokeKeyAlone(ctx, actorOf(ctx), p.ID, in.ID)
	}
	return &struct{}{}, s.Accounts.RevokeKey(ctx, actorOf(ctx), p.ID, in.ID)
}

// LoginLink signs one person in to the dashboard, once.
type LoginLink struct {
	Account   string    `json:"account"`
	URL       string    `json:"url" doc:"A secret, shown only this once."`
	ExpiresAt time.Time `json:"expiresAt"`
}

type loginLinkInput struct {
	AccountName
	Caller
}

// Caller has the origin at which the caller found this server.
type Caller struct{ origin string }

// Resolve implements huma.Resolver.
func (in *Caller) Resolve(ctx huma.Context) []error {
	in.origin = "http://" + ctx.Host()
	if ctx.TLS() != nil {
		in.origin = "https://" + ctx.Host()
	}
	return nil
}

func (s *server) addLoginLink(ctx context.Context, in *loginLinkInput) (*reply[LoginLink], error) {
	link, err := s.SignIn.NewLink(ctx, actorOf(ctx), in.Name)
	return &reply[LoginLink]{LoginLink{Account: link.Account, URL: cmp.Or(s.SignIn.PublicURL(), in.origin) + link.Path, ExpiresAt: link.ExpiresAt}}, err
}
