package workflow_test

import (
	"fmt"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/workflow"
)

// When a provider's answer is lost, Awda cannot know whether the message went out. It never guesses:
// the cart goes to review, and an operator chooses among the actions that its state allows.
func ExampleAllowedActions() {
	inDoubt := []*outbox.Message{{Status: outbox.Unknown, OwnsStep: true}}

	fmt.Println(workflow.AllowedActions(workflow.ReviewRequired, policy.UnknownOutcome, inDoubt))
	fmt.Println(workflow.AllowedActions(workflow.Scheduled, "", nil))
	fmt.Println(workflow.AllowedActions(workflow.Converted, policy.Purchased, nil))
	// Output:
	// [mark_sent send_again resume stop]
	// [stop]
	// []
}
