package console

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/shop"
)

type deadLettersPage struct {
	paging.Page[view.DeadLetter]
	Path   string
	Replay notice // what has come of the replay that the visitor has just asked for
}

// Replaying reports whether the page must be read again to learn a replay's result.
func (p deadLettersPage) Replaying() bool {
	return p.Replay.Tone == busy || slices.ContainsFunc(p.Rows, func(letter view.DeadLetter) bool { return letter.Replaying })
}

// deadLettersPath returns the path of the list of dead letters: a store's, or on the host's pages every store's.
func (v *visit) deadLettersPath() string {
	if v.store.ID == "" {
		return "/dead-letters"
	}
	return "/health/dead-letters"
}

func showDeadLetters(v *visit) (err error) {
	p := deadLettersPage{Path: v.deadLettersPath()}
	// The replay is read first, so that a result never stands above a list from before it.
	if id := parseID(v.form.Get("replayed")); id > 0 {
		if p.Replay, err = v.replayResult(id); err != nil {
			return err
		}
	}
	p.Page, err = list(v,
		func(after int64, limit int) ([]view.DeadLetter, error) {
			return v.View.DeadLetters(v.ctx, v.Caller, inbox.DeadLetterQuery{Store: v.store.ID, After: after, Limit: limit})
		},
		func(last view.DeadLetter) int64 { return last.ID })
	if err != nil {
		return err
	}
	return v.show("dead_letters", p)
}

func (v *visit) replayResult(id int64) (notice, error) {
	letters, err := v.Recovery.Inbox.DeadLetters(v.ctx, inbox.DeadLetterQuery{Store: v.store.ID, After: id - 1, Limit: 1})
	switch {
	case err != nil:
		return notice{}, err
	case len(letters) == 0 || letters[0].ID != id:
		return notice{Text: v.t("dead_letters.replay_worked"), Tone: good}, nil
	case letters[0].Replaying:
		return notice{Text: v.t("dead_letters.replay_waits"), Tone: busy}, nil
	default:
		return notice{Text: v.t("dead_letters.replay_failed") + " " + v.sayInText(letters[0].Error), Tone: bad}, nil
	}
}

func replayDeadLetter(v *visit) error {
	if err := v.Recovery.Inbox.Replay(v.ctx, v.store.ID, parseID(v.param("id"))); err != nil {
		return v.deadLetterRefused(err)
	}
	return v.redirect(v.link(v.backToDeadLetters(url.Values{"replayed": {v.param("id")}})))
}

func discardDeadLetter(v *visit) error {
	if err := v.Recovery.Inbox.Discard(v.ctx, v.store.ID, parseID(v.param("id"))); err != nil {
		return v.deadLetterRefused(err)
	}
	return v.done(v.backToDeadLetters(url.Values{}), "discarded")
}

// deadLetterRefused shows the list again if the letter has left it since the page was drawn, as after a colleague's click.
func (v *visit) deadLetterRefused(err error) error {
	if !errors.Is(err, shop.ErrNotFound) {
		return err
	}
	v.status, v.notice = http.StatusNotFound, notice{Text: v.t("dead_letters.gone"), Tone: careful}
	return showDeadLetters(v)
}

// backToDeadLetters returns the path of the page of the list on which the button was pressed.
func (v *visit) backToDeadLetters(query url.Values) string {
	if cursor := v.form.Get("cursor"); cursor != "" {
		query.Set("cursor", cursor)
	}
	return v.deadLettersPath() + "?" + query.Encode()
}
