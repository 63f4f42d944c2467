// Package abi is the contract between a PoP and the WebAssembly module that
// decides its redirects.
//
// A module owns two fixed buffers. The PoP writes a [Request] into the first,
// calls the decide export, and reads a [Decision] from the second. Integers
// are little-endian. Within one [Version] the layout only grows: reserved
// bytes are zero until they get a meaning, and new request fields are added
// at the end of the field table, where older modules do not look.
package abi

// Version is what a module returns from [ExportVersion].
const Version = 1

// The functions that a module exports. None takes an argument.
const (
	// ExportVersion returns the module's ABI version as an i32.
	ExportVersion = "edgehop_abi_version"
	// ExportRequest returns the address of the request buffer as an i32.
	ExportRequest = "edgehop_request"
	// ExportDecision returns the address of the decision buffer as an i32.
	ExportDecision = "edgehop_decision"
	// ExportDecide reads the request buffer and fills the decision buffer.
	ExportDecide = "edgehop_decide"
)

// The sizes of the two buffers, in bytes.
const (
	RequestSize  = 256 << 10
	DecisionSize = 64 << 10
	// MaxLocation is the longest Location that fits in a decision.
	MaxLocation = DecisionSize - locationData
)

// State says whether a link may redirect. Expiry is not a state: the module
// judges it from the time in the request.
type State uint8

// A module must treat a state that it does not know as dead.
const (
	Live    State = 0
	Deleted State = 1
	// TakenDown and Withheld are an admin's doing, the second on legal grounds.
	TakenDown State = 2
	Withheld  State = 3
	// UsedUp is a link that has had all its visits, and Scheduled one that has yet to start.
	UsedUp    State = 4
	Scheduled State = 5
)

// Method is the visit's HTTP method.
type Method uint8

// The methods that reach a module. Any other is given as Get.
const (
	Get  Method = 0
	Head Method = 1
)

// Traits are what a visitor's user agent says, as bits. A bot has no other.
type Traits uint16

// The traits.
const (
	IOS Traits = 1 << iota
	Android
	Windows
	MacOS
	Linux
	Mobile // a phone
	Tablet
	Desktop
	Bot
)

// DeviceNames are those of the traits before Bot, in order.
func DeviceNames() []string {
	return []string{"ios", "android", "windows", "macos", "linux", "mobile", "tablet", "desktop"}
}

// Device returns the trait with one of DeviceNames, or 0.
func Device(name string) Traits {
	for bit, known := range DeviceNames() {
		if name == known {
			return 1 << bit
		}
	}
	return 0
}
