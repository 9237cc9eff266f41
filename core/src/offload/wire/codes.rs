//! The codes of operations and statuses. Any byte can arrive, so neither is an enum.

use core::fmt;

/// Declares a byte with named values, which prints as its name or else as a number.
macro_rules! codes {
    ($(#[$doc:meta])* $type:ident { $($(#[$about:meta])* $name:ident = $code:literal $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $type(pub u8);

        impl $type {
            $($(#[$about])* pub const $name: Self = Self($code);)*
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$name => f.pad($text),)*
                    Self(code) => write!(f, "code {code}"),
                }
            }
        }

        #[cfg(feature = "defmt")]
        impl defmt::Format for $type {
            fn format(&self, f: defmt::Formatter<'_>) {
                match *self {
                    $(Self::$name => defmt::write!(f, $text),)*
                    Self(code) => defmt::write!(f, "code {=u8}", code),
                }
            }
        }
    };
}

codes! {
    /// What a request asks for.
    Operation {
        /// The device's description.
        HELLO = 1 "hello",
        /// Claims the device.
        OPEN = 2 "open",
        /// Releases the device.
        CLOSE = 3 "close",
        /// Adds terms to a context.
        ACCUMULATE = 4 "accumulate",
        /// A context's exact state.
        READ = 5 "read",
        /// A context's rounded value.
        ROUND = 6 "round",
        /// Many short reductions, each rounded.
        REDUCE = 7 "reduce",
        /// Puts words in the lanes' memories or totals.
        WRITE = 8 "write",
        /// Words of the lanes' memories, totals or output.
        FETCH = 9 "fetch",
        /// Checks a program, and keeps it.
        LOAD = 10 "load",
        /// Queues inputs, runs passes of the program, and fetches outputs.
        RUN = 11 "run",
    }
}

impl Operation {
    const REPLY: u8 = 0x80;

    /// The code of the reply to this request.
    #[must_use]
    pub const fn reply(self) -> Self {
        Self(self.0 | Self::REPLY)
    }

    /// Whether this is the code of a reply.
    pub const fn is_reply(self) -> bool {
        self.0 & Self::REPLY != 0
    }
}

codes! {
    /// How a request fared. With any status but `OK`, it had no effect.
    Status {
        /// Done.
        OK = 0 "ok",
        /// This sequence number was applied before.
        DUPLICATE = 1 "duplicate",
        /// An earlier sequence number has not been applied yet.
        GAP = 2 "gap",
        /// Another client holds the device.
        BUSY = 3 "busy",
        /// This lease id does not hold the device.
        NO_LEASE = 4 "no lease",
        /// The device speaks another version.
        VERSION = 5 "version",
        /// The device lacks the operation.
        OPERATION = 6 "operation",
        /// The device lacks the format or kind of the terms.
        FORMAT = 7 "format",
        /// A length, option or context is impossible.
        MALFORMED = 8 "malformed",
        /// The device cannot round to that format or in that direction.
        TARGET = 9 "target",
        /// The context holds another format or kind.
        MISMATCH = 10 "mismatch",
        /// The program breaks a rule, none is loaded, or the run may take too long.
        PROGRAM = 11 "program",
        /// An address is past a memory, or a queue lacks the words or the room.
        RANGE = 12 "range",
    }
}
