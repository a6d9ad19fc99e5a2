package console

import (
	"fmt"
	"strconv"

	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/incoming"
)

func sourceRoutes() []Route {
	const one, event = "/webhooks/sources/{id}", "/webhooks/sources/{id}/events/{event}"
	return []Route{
		page("/webhooks/sources", showSources, "list-sources"),
		form("/webhooks/sources", createSource, showSources, "create-source"),
		page(one, showSource, "get-source", "list-source-events"),
		form(one, updateSource, showSource, "update-source"),
		form(one+"/mapping", saveMapping, showSource, "update-source"),
		form(one+"/delete", deleteSource, nil, "delete-source"),
		page(event, showTrial, "try-mapping"),
		form(event, tryMapping, showTrial, "try-mapping"),
	}
}

type sourceList struct {
	Sources []incoming.Source
	Presets []string
	Full    bool
}

func showSources(v *visit) error {
	sources, err := v.Webhooks.Incoming.List(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	v.form.Del("secret")
	full := len(sources) >= incoming.MaxSources
	return v.show("sources", sourceList{Sources: sources, Presets: sliceutil.Strings(incoming.Presets()), Full: full})
}

func createSource(v *visit) error {
	made, err := v.Webhooks.Incoming.Create(v.ctx, v.store.ID, incoming.Preset(v.text("preset")),
		incoming.Patch{Secret: new(v.text("secret")), Description: new(v.text("description"))})
	if err != nil {
		return err
	}
	return v.done(sourcePath(made.ID), "source_made")
}

func (v *visit) source() incoming.ID { return incoming.ID(parseID(v.param("id"))) }

func sourcePath(id incoming.ID) string { return fmt.Sprint("/webhooks/sources/", id) }

type sourcePage struct {
	incoming.Source
	Events   paging.Page[incoming.Entry]
	Outcomes []string
	Editor   mappingEditor
	Parts    []schemePart
}

// schemePart is a field of a signature scheme, with the preset's value for it.
type schemePart struct{ Name, Preset string }

func showSource(v *visit) error {
	found, err := v.Webhooks.Incoming.Get(v.ctx, v.store.ID, v.source())
	if err != nil {
		return err
	}
	p := sourcePage{Source: found, Outcomes: withAllChoice(incoming.Outcomes()), Editor: v.mappingEditor(found.Mapping)}
	p.Events, err = list(v, func(before int64, limit int) ([]incoming.Entry, error) {
		query := incoming.Query{Outcome: incoming.Outcome(v.text("fate")), Before: before, Limit: limit}
		return v.Webhooks.Incoming.Events(v.ctx, v.store.ID, found.ID, query)
	}, func(last incoming.Entry) int64 { return last.ID })
	if err != nil {
		return err
	}
	v.form.Del("secret")
	v.prefillSeen("description", found.Description)
	v.prefillSeen("silence_hours", strconv.Itoa(found.SilenceHours))
	v.prefillSeen(toleranceField, strconv.Itoa(found.Scheme().ToleranceSeconds))
	preset := schemeFields(new(found.Preset.Scheme()))
	for i, field := range schemeFields(&found.Overrides) {
		v.prefillSeen(field.name, *field.value)
		p.Parts = append(p.Parts, schemePart{Name: field.name, Preset: *preset[i].value})
	}
	return v.show("source", p)
}

// textField ties a form's field to a string.
type textField struct {
	name  string
	value *string
}

const toleranceField = "overrides.tolerance_seconds"

func schemeFields(s *incoming.Scheme) []textField {
	return []textField{
		{"overrides.signed", &s.Signed},
		{"overrides.encoding", (*string)(&s.Encoding)},
		{"overrides.secret_encoding", (*string)(&s.SecretEncoding)},
		{"overrides.signature_header", &s.SignatureHeader},
		{"overrides.timestamp_header", &s.TimestampHeader},
		{"overrides.delivery_header", &s.DeliveryHeader},
		{"overrides.id_header", &s.IDHeader},
		{"overrides.type_header", &s.TypeHeader},
		{"overrides.delivery_path", (*string)(&s.DeliveryPath)},
		{"overrides.batch_path", (*string)(&s.BatchPath)},
		{"overrides.id_path", (*string)(&s.IDPath)},
		{"overrides.type_path", (*string)(&s.TypePath)},
		{"overrides.time_path", (*string)(&s.TimePath)},
	}
}

// updateSource changes only the fields that the visitor edited, so that it does not undo a colleague's changes to the others.
func updateSource(v *visit) error {
	found, err := v.Webhooks.Incoming.Get(v.ctx, v.store.ID, v.source())
	if err != nil {
		return err
	}
	hours, err := v.intField("silence_hours")
	if err != nil {
		return err
	}
	tolerance, err := v.intField(toleranceField)
	if err != nil {
		return err
	}
	patch := incoming.Patch{
		Description: ifEdited(v, "description", v.text("description")), SilenceHours: ifEdited(v, "silence_hours", hours),
		Overrides: &found.Overrides,
	}
	if v.edited(toleranceField) {
		patch.Overrides.ToleranceSeconds = tolerance
	}
	for _, field := range schemeFields(patch.Overrides) {
		if v.edited(field.name) {
			*field.value = v.text(field.name)
		}
	}
	if secret := v.text("secret"); secret != "" {
		patch.Secret = &secret
	}
	return v.patchSource(patch)
}

func (v *visit) patchSource(patch incoming.Patch) error {
	if _, err := v.Webhooks.Incoming.Update(v.ctx, v.store.ID, v.source(), patch); err != nil {
		return err
	}
	return v.done(sourcePath(v.source()), "saved")
}

func deleteSource(v *visit) error {
	if err := v.Webhooks.Incoming.Delete(v.ctx, v.store.ID, v.source()); err != nil {
		return err
	}
	return v.done("/webhooks/sources", "deleted")
}
