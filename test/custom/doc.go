// Package custom tests the provider tfgate.local/tfgate/custom with the real CLIs, installed as on a laptop.
package custom
