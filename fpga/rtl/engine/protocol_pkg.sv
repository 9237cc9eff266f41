// The wire format. docs/reference/protocol.md is the specification.
//
// Frames are little-endian, so each structure lists its fields from the last on the wire.

package protocol_pkg;

  localparam logic [7:0] ProtocolVersion = 8'd1;
  localparam int HeaderBytes = 40;
  localparam int MaxPayloadBytes = 1468;

  typedef enum logic [3:0] {
    Hello = 4'd1,
    Open,
    Close,
    Accumulate,
    Read,
    Round,
    Reduce,
    Write,
    Fetch,
    Load,
    Run
  } operation_e;

  function automatic logic is_for_lanes(operation_e operation);
    return operation >= Write;
  endfunction

  // Whether the operation changes something, and so must take effect exactly once.
  function automatic logic uses_number(operation_e operation);
    return operation inside {Accumulate, Write, Load, Run};
  endfunction

  typedef enum logic [3:0] {
    Ok,
    Duplicate,
    Gap,
    Busy,
    NoLease,
    BadVersion,
    BadOperation,
    BadFormat,
    Malformed,
    BadTarget,
    Mismatch,
    BadProgram,
    OutOfRange
  } status_e;

  typedef struct packed {
    logic [7:0]  options;
    logic [7:0]  kind;
    logic [15:0] format;
    logic [31:0] number;         // the sequence number, or in a reply the next one
    logic [63:0] lease;
    logic [31:0] request_id;
    logic [7:0]  context_index;
    logic [7:0]  status;
    logic [15:0] length;
    logic [7:0]  operation;
    logic [7:0]  version;
    logic [15:0] ether_type;
    logic [47:0] source;
    logic [47:0] destination;
  } header_t;

  // How the payload of a reduce starts. That of a round is the first two fields alone.
  typedef struct packed {
    logic [15:0] terms;
    logic [15:0] reductions;
    logic [15:0] rounding;
    logic [15:0] target;
  } parameters_t;

  // The same bytes of a write, fetch, load or run.
  typedef struct packed {
    logic [31:0] address;   // or a load's inputs
    logic [15:0] count;
    logic [15:0] argument;  // a space, a load's rounding, or a run's passes
  } prefix_t;

  typedef enum logic [1:0] {
    InMemory,
    InTotals,
    InOutput
  } space_e;

  typedef struct packed {
    logic [31:0] overflows;
    logic [31:0] link_errors;
    logic [31:0] damaged;
    logic [31:0] refused;
    logic [31:0] duplicates;
    logic [31:0] applied;
  } counters_t;

  typedef struct packed {
    logic [15:0] output_words;
    logic [15:0] input_words;
    logic [15:0] instructions;
    logic [15:0] totals;
    logic [15:0] memory_words;
    logic [15:0] count;
    logic [31:0] formats;
  } lane_sizes_t;

  typedef struct packed {
    lane_sizes_t  lanes;
    counters_t    counters;
    logic [127:0] name;
    logic [31:0]  lease_live;
    logic [31:0]  lease_ms;
    logic [15:0]  buffer_frames;
    logic [15:0]  contexts;
    logic [31:0]  result_formats;
    logic [31:0]  term_formats;
    logic [31:0]  operations;
  } description_t;

endpackage
