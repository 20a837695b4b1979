// Package canon gives a value one spelling (RFC 8785 JSON) and one name (the SHA-256 of that
// spelling). Every identity in the record is made here.
package canon

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Hash is a SHA-256 digest. Its text form is lower-case hex.
type Hash [sha256.Size]byte

// Sum hashes bytes.
func Sum(data []byte) Hash { return sha256.Sum256(data) }

// Marshal returns the canonical JSON of a value. Bytes that are not UTF-8 become U+FFFD,
// so that no text from an agent can make a record unwritable.
func Marshal[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value, anyText)
	if err != nil {
		return nil, err
	}
	err = (*jsontext.Value)(&data).Canonicalize()
	return data, err
}

var anyText = jsontext.AllowInvalidUTF8(true)

// ID hashes the canonical JSON of a value.
func ID[T any](value T) (Hash, error) {
	data, err := Marshal(value)
	return Sum(data), err
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Short returns the first twelve digits, for people to read.
func (h Hash) Short() string { return hex.EncodeToString(h[:6]) }

// AppendText appends the hash in hex.
func (h Hash) AppendText(text []byte) ([]byte, error) { return hex.AppendEncode(text, h[:]), nil }

// MarshalText returns the hash in hex.
func (h Hash) MarshalText() ([]byte, error) { return h.AppendText(nil) }

// UnmarshalText reads 64 hex digits.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != 2*len(h) {
		return fmt.Errorf("a hash has %d hex digits, not %d", 2*len(h), len(text))
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// Hashes is a long list in little room. Its text form is the hashes' bytes in base64.
type Hashes []Hash

// AppendText appends the list in base64.
func (h Hashes) AppendText(text []byte) ([]byte, error) {
	joined := make([]byte, 0, len(h)*sha256.Size)
	for i := range h {
		joined = append(joined, h[i][:]...)
	}
	return base64.StdEncoding.AppendEncode(text, joined), nil
}

// UnmarshalText reads what AppendText wrote.
func (h *Hashes) UnmarshalText(text []byte) error {
	joined, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(joined)%sha256.Size != 0 {
		return errors.New("it is not a list of hashes in base64")
	}
	*h = make(Hashes, len(joined)/sha256.Size)
	for i := range *h {
		(*h)[i] = Hash(joined[i*sha256.Size:])
	}
	return nil
}
