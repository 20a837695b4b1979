package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/internal/agents/render"
)

// The built-in profiles.
const (
	ProfileBaseline  = "baseline-v0"
	ProfileAuthoring = "authoring-v1"
	ProfileViewshop  = "viewshop-v1"
	ProfileManage    = "manage-v1"

	DefaultProfile = ProfileAuthoring
)

// SystemPrompt returns a built-in profile's text, whose SHA-256 is a config's promptHash.
func SystemPrompt(profile string) (string, error) {
	return compose(profile, lessons{recall: true, views: true})
}

// isBuiltIn reports whether a text is an unchanged copy of a built-in profile.
func isBuiltIn(text string) bool {
	return slices.ContainsFunc([]string{ProfileBaseline, ProfileAuthoring, ProfileViewshop, ProfileManage}, func(profile string) bool {
		builtIn, _ := SystemPrompt(profile)
		return text == builtIn
	})
}

// lessons says which moves a run allows. A profile teaches no other.
type lessons struct{ recall, views bool }

func compose(profile string, taught lessons) (string, error) {
	remembering, seeing := memoryText+quotingText, ""
	if taught.recall {
		remembering = memoryText + recallText + quotingText
	}
	if taught.views {
		seeing = viewText + render.Menu()
	}
	authoring := Contract + authoringText + remembering + seeing
	switch profile {
	case ProfileBaseline:
		return Contract + remembering, nil
	case ProfileAuthoring:
		return authoring, nil
	case ProfileViewshop:
		if !taught.views {
			return "", errors.New("the profile viewshop-v1 teaches view requests, which no-tools or a pinned view turns off; choose another profile")
		}
		return authoring + viewshopText, nil
	case ProfileManage:
		return authoring + manageText, nil
	}
	return "", fmt.Errorf("there is no profile %.40q; use %s, %s, %s, %s or the path of a file",
		profile, ProfileBaseline, ProfileAuthoring, ProfileViewshop, ProfileManage)
}
