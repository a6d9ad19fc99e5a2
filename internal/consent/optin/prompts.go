package optin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Prompt is one version of a store's question. It never changes.
type Prompt struct {
	Version int `json:"version"`
	Wording
	Texts map[shop.Language]Text `json:"texts" doc:"As shoppers read it, by language."`

	storeName string
}

const selectPrompts = `SELECT version, question, channels, texts, store_name FROM prompts WHERE store_id = $1 `

func scanPrompt(row pgx.CollectableRow) (p Prompt, err error) {
	err = row.Scan(&p.Version, &p.Question, &p.Channels, &p.Texts, &p.storeName)
	return p, err
}

// Prompt returns a store's question. A change of the store's name makes a new version.
func (s *Service) Prompt(ctx context.Context, store shop.Store) (Prompt, error) {
	return s.revise(ctx, store.ID, store.Name, func(kept Wording) Wording { return kept })
}

// Reword saves a wording as the store's next version, unless it is the same as the current one.
func (s *Service) Reword(ctx context.Context, store shop.Store, wording Wording) (Prompt, error) {
	if err := wording.Check(); err != nil {
		return Prompt{}, err
	}
	return s.revise(ctx, store.ID, store.Name, func(Wording) Wording { return wording })
}

func (s *Service) revise(ctx context.Context, store shop.StoreID, name string, change func(Wording) Wording) (prompt Prompt, err error) {
	err = db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := db.LockStore(ctx, tx, store, "prompt"); err != nil {
			return err
		}
		prompt, err = db.One(ctx, tx, scanPrompt, selectPrompts+`ORDER BY version DESC LIMIT 1`, store)
		if errors.Is(err, shop.ErrNotFound) {
			prompt = Prompt{Wording: defaultWording()}
		} else if err != nil {
			return err
		}
		wording := change(prompt.Wording)
		sameWording := wording.Question == prompt.Question && slices.Equal(wording.Channels, prompt.Channels)
		if prompt.Version > 0 && prompt.storeName == name && sameWording {
			return nil
		}
		prompt = Prompt{Version: prompt.Version + 1, Wording: wording, Texts: wording.Texts(name), storeName: name}
		_, err = tx.Exec(ctx, `INSERT INTO prompts (store_id, version, store_name, channels, question, texts) VALUES ($1, $2, $3, $4, $5, $6)`,
			store, prompt.Version, name, sliceutil.Strings(wording.Channels), wording.Question, prompt.Texts)
		return err
	})
	if err != nil {
		return Prompt{}, fmt.Errorf("keep the storefront's question: %w", err)
	}
	return prompt, nil
}

// storefront is a store that has its question switched on.
type storefront struct {
	Store    shop.StoreID
	Name     string
	Language shop.Language
	Version  int // zero if none bears the store's present name
	Texts    map[shop.Language]Text
}

// loadStorefronts returns nil for each store that is unknown or does not ask.
func (s *Service) loadStorefronts(ctx context.Context, _ struct{}, stores []shop.StoreID) ([]*storefront, error) {
	rows, err := db.Collect(ctx, s.config.Pool, pgx.RowToAddrOfStructByPos[storefront], `
		SELECT s.id, s.name, s.language, coalesce(p.version, 0), coalesce(p.texts, '{}') FROM stores s
		LEFT JOIN LATERAL (SELECT * FROM prompts WHERE store_id = s.id ORDER BY version DESC LIMIT 1) p ON p.store_name = s.name
		WHERE s.id = ANY($1) AND s.storefront_consent AND s.connection <> 'uninstalled'`, sliceutil.Strings(stores))
	if err != nil {
		return nil, err
	}
	found := map[shop.StoreID]*storefront{}
	for _, a := range rows {
		if found[a.Store] = a; a.Version == 0 {
			prompt, err := s.Prompt(ctx, shop.Store{ID: a.Store, Profile: shop.Profile{Name: a.Name}})
			if err != nil {
				return nil, err
			}
			a.Version, a.Texts = prompt.Version, prompt.Texts
		}
	}
	return sliceutil.Map(stores, func(store shop.StoreID) *storefront { return found[store] }), nil
}

// chooseLanguage returns the language that was asked for if the question is in it, and else the store's.
func (a *storefront) chooseLanguage(language shop.Language) shop.Language {
	if _, ok := a.Texts[language]; ok {
		return language
	}
	return a.Language
}
