package console

import "slices"

// notice is a line above a page.
type notice struct {
	Text string
	Tone tone

	// Done marks a fixed sentence that says that a form worked. Inside Salla's dashboard it becomes a toast, unless it is
	// also Evident. Any other notice explains something, so it stays on the page.
	Done, Evident bool
}

// evident lists what a page shows by itself once it is done, such as by a badge or by a row that has gone.
var evident = []string{"disconnected", "discarded", "revoked", "import_undone", "deleted", "source_made", "attested", "season_cancelled"}

// doneNotice returns the message "done.<what>", or no notice if there is no such message.
func (v *visit) doneNotice(what string) notice {
	if !v.locale().has("done." + what) {
		return notice{}
	}
	return notice{Text: v.t("done." + what), Tone: good, Done: true, Evident: slices.Contains(evident, what)}
}
