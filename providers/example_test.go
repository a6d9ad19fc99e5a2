package providers_test

import (
	"context"
	"fmt"
	"reflect"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/smtp"
	"github.com/awda/awda/shop"
)

// printer is the smallest provider. It prints a message in place of sending it.
type printer struct{}

func (printer) Send(ctx context.Context, message providers.Message) providers.Result {
	if ctx.Err() != nil {
		// Nothing has gone out, so another attempt is safe.
		return providers.Result{Outcome: providers.Retry, Code: "printer not started"}
	}
	if _, err := fmt.Println(message.To.Masked(), message.Text); err != nil {
		// The message may have gone out, so Awda must not send it again.
		return providers.Result{Outcome: providers.Unknown, Code: "printer write failed"}
	}
	return providers.Result{Outcome: providers.Accepted}
}

func Example() {
	var sender providers.Sender = printer{}
	message := providers.Message{Reference: providers.NewReference(), To: "+966551234567", Text: "Your cart is waiting."}
	fmt.Println(sender.Send(context.Background(), message).Outcome)

	_, canLookUp := sender.(providers.Finder)
	fmt.Println("can look a message up:", canLookUp)
	// Output:
	// +966•••67 Your cart is waiting.
	// accepted
	// can look a message up: false
}

func ExampleDescription_Settings() {
	description := providers.Description{Name: "smtp", Channel: shop.Email, Config: reflect.TypeFor[smtp.Config]()}
	for _, setting := range description.Settings() {
		fmt.Printf("%+v\n", setting)
	}
	// Output:
	// {Name:host Secret:false Number:false Choices:[]}
	// {Name:port Secret:false Number:true Choices:[]}
	// {Name:tls Secret:false Number:false Choices:[starttls implicit none]}
	// {Name:from Secret:false Number:false Choices:[]}
	// {Name:username Secret:false Number:false Choices:[]}
	// {Name:password Secret:true Number:false Choices:[]}
}
