// What the parts of the datapath hand one another. docs/internals/datapath.md says why the widths suffice.

package datapath_pkg;
  import format_pkg::*;

  localparam int Contexts = 16;
  // Limbs of the widest state, the f64 dot product.
  localparam int MaxLimbs = 134;
  // Terms of one command.
  localparam int TermsBits = 10;
  // A 32-bit digit, the carries of a frame's pieces, which are fewer than 2^TermsBits, and a sign.
  localparam int LimbBits = 32 + TermsBits + 1;
  // A lease applies fewer than 2^32 commands.
  localparam int CountBits = 32 + TermsBits;
  // The multiplier takes factors this wide: all of a posit32's significand, or half of an f64's.
  localparam int FactorBits = 28;

  typedef logic [$clog2(Contexts)-1:0] context_t;
  typedef logic [$clog2(MaxLimbs)-1:0] limb_index_t;
  typedef logic [TermsBits-1:0] terms_t;
  typedef logic [CountBits-1:0] count_t;

  typedef enum logic [1:0] {
    AddTerms,    // to a context
    EmitState,   // of a context
    EmitResult,  // of a context
    ReduceTerms  // in scratch, with a result for each reduction
  } action_e;

  typedef struct packed {
    action_e    action;
    context_t   index;
    logic       clear;
    layout_t    layout;
    terms_t     terms;       // to add, or in each reduction
    logic [6:0] reductions;  // at least 1, for ReduceTerms
    format_e    target;
    rounding_e  rounding;
  } command_t;

  // At most one of these is set, and none for an ordinary number.
  typedef struct packed {
    logic nan;
    logic infinite;
    logic zero;
  } sort_t;

  // The flags of a product, given whether the factors' signs differ. A posit has no −0.
  function automatic flags_t product_flags(sort_t a, sort_t b, logic signs_differ, logic posit);
    logic nan = a.nan || b.nan || a.infinite && b.zero || a.zero && b.infinite;
    logic infinite = !nan && (a.infinite || b.infinite);
    logic zero = !nan && (a.zero || b.zero);
    logic negative = signs_differ && !(zero && posit);
    return '{
        not_minus_zero: !(zero && negative),
        not_plus_zero: !(zero && !negative),
        minus_infinity: infinite && negative,
        plus_infinity: infinite && !negative,
        nan: nan
    };
  endfunction

  // ±significand · 2^offset quanta. The numbers mean something only for an ordinary number.
  typedef struct packed {
    sort_t       sort;
    logic        negative;
    logic [52:0] significand;
    logic [10:0] offset;
  } operand_t;

  // A term, or one of the partial products of an f64 term: ±magnitude · 2^offset quanta.
  typedef struct packed {
    logic                    negative;
    logic [2*FactorBits-1:0] magnitude;
    logic [12:0]             offset;
  } piece_t;

  typedef enum logic [1:0] {
    Skip,
    Deposit,  // adds the addend
    Carry,    // adds the carry of the access before, gives out the digit, and keeps only that
    Drain     // the same, but leaves zero
  } access_e;

  // One read-modify-write of a limb. All zeros is no access, so idle sources combine by OR.
  typedef struct packed {
    access_e            kind;
    limb_index_t        index;
    logic signed [32:0] addend;
  } access_t;

  // The leading three digits of a total, in two's complement, and whether any bit below is set.
  // The leading bit of the magnitude is among the top 33, unless all are zero.
  typedef struct packed {
    logic [95:0] digits;
    logic        sticky;
    limb_index_t top;  // the index of the leading digit
  } window_t;

  // ±1.fraction · 2^exponent, likewise only for an ordinary number.
  typedef struct packed {
    sort_t       sort;
    logic        negative;
    exponent_t   exponent;
    logic [52:0] fraction;  // an f64's, and one bit more
    logic        sticky;
  } total_t;

  typedef struct packed {
    logic [63:0] value;
    logic        inexact;
  } result_t;

endpackage
