package analyzer

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPanicInOneOfAnAnswersQueriesFailsOnlyThatAnswer(t *testing.T) {
	err := together(t.Context(),
		func(context.Context) error { return nil },
		func(context.Context) error { panic("broken") })

	require.EqualError(t, err, "internal error: broken")
}
