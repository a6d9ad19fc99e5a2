package whatsapp_test

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

func TestATemplateWithAPictureAndACodeIsSubmittedAndFilled(t *testing.T) {
	var calls []string
	sender := senderAt(t, providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		parts := gjson.GetBytes(body, "components").Raw + gjson.GetBytes(body, "template.components").Raw
		calls = append(calls, r.RequestURI+" "+r.Header.Get("File_offset")+parts)
		fmt.Fprint(w, map[string]string{
			"/v26.0/app": `{"id":"7"}`, "/v26.0/7/uploads": `{"id":"upload:MTp=?sig=A_b"}`, "/v26.0/upload:MTp=": `{"h":"4::handle"}`,
			"/v26.0/1/message_templates": `{"id":"9"}`,
		}[r.URL.Path])
	}))
	_, err := sender.Submit(t.Context(), providers.Submission{
		Name: "a", Language: shop.English, Body: "Hi", LinkLabel: "Cart", LinkBase: "/c/", StopLabel: "Stop",
		ExamplePicture: []byte("JPEG"), ExampleCode: "SAMPLE",
	})
	assert.NoError(t, err)
	sender.Send(t.Context(), providers.Message{
		Template: providers.Template{Name: "a", ButtonToken: "Cart1", CopyCode: "EID10", Picture: providers.Picture{ID: "5", URL: "/a.webp"}},
	})
	assert.Equal(t, "calls", calls, []string{
		"/v26.0/app ",
		"/v26.0/7/uploads?file_length=4&file_name=picture.jpg&file_type=image%2Fjpeg ",
		"/v26.0/upload:MTp=?sig=A_b 0",
		`/v26.0/1/message_templates [{"type":"header","format":"image","example":{"header_handle":["4::handle"]}},{"type":"body","text":"Hi"},` +
			`{"type":"buttons","buttons":[{"type":"url","text":"Cart","url":"/c/{{1}}","example":["/c/000000000000"]},` +
			`{"type":"copy_code","example":"SAMPLE"},{"type":"quick_reply","text":"Stop"}]}]`,
		`/v26.0/2/messages [{"type":"header","parameters":[{"type":"image","image":{"id":"5"}}]},` +
			`{"type":"button","sub_type":"url","index":"0","parameters":[{"type":"text","text":"Cart1"}]},` +
			`{"type":"button","sub_type":"copy_code","index":"1","parameters":[{"type":"coupon_code","coupon_code":"EID10"}]}]`,
	})
}

func TestOnlyWhatMayBeAFaultOfAPictureOrAShapeIsBlamedOnThem(t *testing.T) {
	plain := providers.Template{Name: "a", Submitted: true}
	coded := providers.Template{Name: "a_code", Submitted: true, Plain: "a", CopyCode: "EID10"}
	pictured := providers.Template{Name: "a_picture", Submitted: true, Plain: "a", Picture: providers.Picture{ID: "5"}}
	for _, test := range []struct {
		template providers.Template
		code     int
		want     string
	}{
		{pictured, 131053, "rejected whatsapp 131053 bad_picture"},
		{pictured, 100, "rejected whatsapp 100 bad_picture"},
		{pictured, 132015, "rejected whatsapp 132015 bad_shape"},
		{pictured, 131030, "bad_config whatsapp 131030"},
		{pictured, 190, "bad_credential whatsapp 190"},
		{pictured, 131000, "unknown whatsapp 131000"}, // it may have gone out, so no plainer one may follow
		{coded, 131009, "rejected whatsapp 131009 bad_shape"},
		{plain, 132015, "rejected whatsapp 132015"},
		{plain, 100, "bad_config whatsapp 100"},
	} {
		got := senderAt(t, providertest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":{"code":%d}}`, test.code)
		})).Send(t.Context(), providers.Message{Template: test.template})
		assert.Equal(t, test.template.Name, got.Outcome.String()+" "+got.Code, test.want)
	}
}

func TestTheStandInRefusesWhatMetaWould(t *testing.T) {
	r := providertest.NewRig(t, provider)
	var good, grey, mislabelled bytes.Buffer
	assert.NoError(t, jpeg.Encode(&good, image.NewRGBA(image.Rect(0, 0, 8, 8)), nil))
	assert.NoError(t, jpeg.Encode(&grey, image.NewGray(image.Rect(0, 0, 8, 8)), nil))
	assert.NoError(t, png.Encode(&mislabelled, image.NewRGBA(image.Rect(0, 0, 8, 8))))
	uploader := r.Sender.(providers.PictureUploader)
	for _, file := range [][]byte{grey.Bytes(), mislabelled.Bytes(), append(bytes.Clone(good.Bytes()), make([]byte, 5<<20)...)} {
		_, err := uploader.UploadPicture(t.Context(), file)
		assert.ErrorContains(t, err, "131053")
	}
	picture := providers.Picture{ID: assert.Must(uploader.UploadPicture(t.Context(), good.Bytes()))}

	r.Account.PutTemplate(fakeproviders.Template{Name: "full", Language: "ar", Body: "أهلًا", Picture: true, CopyCode: true})
	for name, test := range map[string]struct {
		template providers.Template
		accepted bool
	}{
		"whole":          {providers.Template{Picture: picture, CopyCode: "EID10"}, true},
		"no picture":     {providers.Template{CopyCode: "EID10"}, false},
		"an unknown id":  {providers.Template{Picture: providers.Picture{ID: "1"}, CopyCode: "EID10"}, false},
		"no code":        {providers.Template{Picture: picture}, false},
		"an Arabic code": {providers.Template{Picture: picture, CopyCode: "عيد10"}, false},
		"a long code":    {providers.Template{Picture: picture, CopyCode: "WHITEFRIDAY2027X"}, false},
	} {
		m := r.Message(1)
		m.Template, m.Template.Name = test.template, "full"
		assert.Equal(t, name, r.Sender.Send(t.Context(), m).Outcome == providers.Accepted, test.accepted)
	}
}
