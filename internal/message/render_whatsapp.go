package message

import (
	"cmp"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
)

// Extras says what a WhatsApp message can have besides its plain template.
type Extras struct {
	LinkURL string            // the store's own origin for links, if it has one
	Picture providers.Picture // of the product that the message is about
	Refused providers.Cause   // what WhatsApp has refused for this step already, if anything

	Approved []string // the names of the templates that Awda submitted and Meta approved
	Assumed  bool     // for a preview: every template counts as approved
}

// pictureURL returns where the picture is of the product that the message is about: the one that {{product_name}} names.
func (d Draft) pictureURL() string {
	for _, item := range d.namedItems() {
		if item.Name != "" {
			return d.Products[item.Product].ImageURL
		}
	}
	return ""
}

// template fills in the best template that may be sent.
func (r rendering) template() providers.Template {
	picture := r.picture()
	template, parameters, pictured := r.namedTemplate(picture.URL != "")
	if own, ok := r.Wording.OwnTemplate(r.language); ok {
		template, parameters, pictured = r.submittedTemplate(own, picture.URL != "")
	}
	for _, parameter := range parameters {
		template.Parameters = append(template.Parameters, singleSpaced(r.values.Fill(parameter)))
	}
	if r.Wording.LinkButton || template.Submitted {
		template.ButtonToken = r.Links.CartToken
	}
	switch {
	case pictured:
		template.Picture = picture
	case r.Wording.Picture:
		template.Picture.Missing = cmp.Or(picture.Missing, providers.PictureUnapproved)
	}
	return template
}

// picture returns the picture that the message is to show if a template for it may be sent.
func (r rendering) picture() providers.Picture {
	switch {
	case !r.Wording.Picture:
		return providers.Picture{}
	case r.Extras.Refused != "":
		return providers.Picture{Missing: providers.PictureRefused}
	case r.pictureURL() == "":
		return providers.Picture{Missing: providers.PictureAbsent}
	default:
		return r.Extras.Picture
	}
}

// namedTemplate chooses between the merchant's own templates.
func (r rendering) namedTemplate(hasPicture bool) (_ providers.Template, parameters []string, pictured bool) {
	plain, withPicture := r.Wording.Template.In(r.language), r.Wording.PictureTemplate.In(r.language)
	if hasPicture && withPicture != "" {
		return providers.Template{Name: withPicture, Plain: plain}, r.Wording.Parameters, true
	}
	return providers.Template{Name: plain}, r.Wording.Parameters, false
}

// submittedTemplate chooses among the shapes of a text that Awda submitted.
func (r rendering) submittedTemplate(own policy.OwnTemplate, hasPicture bool) (_ providers.Template, parameters []string, pictured bool) {
	shape := policy.Shape{Picture: hasPicture, LinkURL: r.Extras.LinkURL, CopyCode: policy.Copyable(r.Coupon.Code)}
	switch {
	case r.Extras.Refused == providers.BadShape:
		shape = policy.Shape{}
	case !r.Extras.Assumed:
		shape = own.BestShape(shape, r.Extras.Approved)
	}
	template := providers.Template{Name: own.NameIn(shape), Submitted: true}
	if shape != (policy.Shape{}) {
		template.Plain = own.Name()
	}
	if shape.CopyCode {
		template.CopyCode = r.Coupon.Code
	}
	_, parameters = own.Numbered()
	return template, parameters, shape.Picture
}
