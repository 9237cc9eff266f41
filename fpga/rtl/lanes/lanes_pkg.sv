// The lanes' sizes and instructions, and what their parts hand one another.
// docs/reference/programs.md is the specification.

package lanes_pkg;
  import format_pkg::*;
  import datapath_pkg::*;

  localparam int MaxLanes = 16;
  localparam int MemoryWords = 4096;
  localparam int Totals = 16;
  localparam int TotalWords = 32;
  // Each of the two queues holds this many.
  localparam int QueueWords = 8192;
  // These are all that fit a frame.
  localparam int Instructions = 121;
  localparam int MaxDepth = 3;
  // A run costs at most 2 to this power, and has fewer products than that.
  localparam int CostBits = 22;

  typedef logic [12:0] address_t;
  typedef logic [$clog2(MemoryWords)-1:0] memory_address_t;
  typedef logic [$clog2(Totals*TotalWords)-1:0] totals_address_t;
  typedef logic [$clog2(MaxLanes)-1:0] lane_t;
  typedef logic [$clog2(Instructions+1)-1:0] place_t;
  typedef logic [$clog2(QueueWords+1)-1:0] queued_t;
  typedef logic [CostBits:0] cost_t;
  // The index registers X, Y and Z, or a step for each.
  typedef address_t [2:0] indices_t;

  typedef enum logic [15:0] {
    Add = 16'd1,
    Subtract,
    RoundOnly,
    RoundTotal,
    Divide,
    Root,
    Repeat,
    End
  } code_e;

  typedef struct packed {
    logic       shared;  // in the input or to the output, and not in a lane's memory
    logic [1:0] index;
    address_t   address;
  } reference_t;

  // A count stands in the place of `to`, and a repeat's steps in those of a, b and a's stride.
  typedef struct packed {
    logic [15:0] stride_b;
    logic [15:0] stride_a;
    reference_t  b;
    reference_t  a;
    reference_t  to;
    logic [15:0] code;
  } instruction_t;

  // The sum has a bit more than an address, so that the checker sees it overflow.
  function automatic logic [13:0] resolve(logic [14:0] reference, indices_t indices);
    address_t [3:0] added = {indices, 13'd0};
    return 14'(reference[12:0]) + 14'(added[reference[14:13]]);
  endfunction

  // What the lanes do in one cycle.
  typedef enum logic [2:0] {
    Rest,
    Hold,       // keeps a word of memory as the next product's second factor
    Multiply,
    Sweep,      // starts a rounding
    Dividend,   // this and the next two give one lane's word to the divider
    Divisor,
    Radicand
  } work_e;

  typedef struct packed {
    work_e                     work;
    logic                      negate;
    logic                      from_input;  // the second factor is an input
    logic                      with_total;
    logic [$clog2(Totals)-1:0] total;
    lane_t                     lane;
  } step_t;

  // What stays the same throughout a program.
  typedef struct packed {
    logic      posit;
    logic      bounded;
    rounding_e rounding;
  } mode_t;

  function automatic format_e format_of(logic posit, logic bounded);
    return !posit ? F32 : bounded ? BPosit32 : Posit32;
  endfunction

  // One cycle of a sweep: a digit of the integer, or after the last of those, the flags.
  typedef struct packed {
    logic       valid;
    logic       last_digit;
    logic       flags;
    logic       with_total;
    totals_address_t address;  // its low bits count the digits
  } slot_t;

  // One word to or from the link.
  typedef struct packed {
    logic        write;
    logic        read;
    logic        in_totals;
    logic        every_lane;  // a write goes to the memory and the totals of every lane
    logic [15:0] address;
    logic [31:0] word;
  } link_access_t;

  // A word for one lane's memory, or its totals, or both.
  typedef struct packed {
    memory_address_t address;
    logic [31:0]     word;
  } store_t;

  // A product on its way into an accumulator: ±magnitude · 2^offset quanta.
  typedef struct packed {
    flags_t                  flags;
    logic                    counts;  // it is finite and not zero
    logic                    negative;
    logic [2*FactorBits-1:0] magnitude;
    logic [9:0]              offset;
  } product_t;

  // A swept total, ready for the rounder.
  typedef struct packed {
    flags_t  flags;
    window_t window;
  } swept_t;

endpackage
