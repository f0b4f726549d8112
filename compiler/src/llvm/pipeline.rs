//! LLVM's passes for levels 2 and 3.
//!
//! Its own lists repeat most passes several times, to see through the layers of C++ and Rust. Generated code has none, and
//! its loops come planned, so about one run of each gives code as fast in under half the time.

use super::OptLevel;

const COMBINE: &str = "instcombine<max-iterations=1;no-verify-fixpoint>";
const TIDY: &str = "simplifycfg<switch-range-to-icmp>";

/// `loops` and `blocks` say whether LLVM may vectorise what has no plan: loops, and straight code.
pub(super) fn tuned(level: OptLevel, loops: bool, blocks: bool) -> String {
    let (unswitch, level) = if level == OptLevel::O3 { ("nontrivial", "O3") } else { ("no-nontrivial", "O2") };
    let simplify = [
        "sroa,early-cse<memssa>",
        COMBINE,
        "jump-threading,correlated-propagation",
        TIDY,
        "tailcallelim,reassociate,constraint-elimination",
        &format!("loop-mssa(licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch<{unswitch}>)"),
        TIDY,
        "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full)",
        "sroa,gvn",
        COMBINE,
        "memcpyopt,dse,adce",
        TIDY,
    ]
    .join(",");
    let mut finish = vec!["loop(loop-rotate)"];
    finish.extend(loops.then_some("loop-vectorize"));
    finish
        .push("simplifycfg<switch-range-to-icmp;switch-to-lookup;no-keep-loops;hoist-common-insts;sink-common-insts>");
    finish.extend(blocks.then_some("slp-vectorizer"));
    let unroll = format!("vector-combine,loop-unroll<{level}>,sroa<preserve-cfg>");
    finish.extend([&unroll, COMBINE, "loop-mssa(licm),loop-sink,div-rem-pairs,tailcallelim", TIDY]);
    [
        "function(lower-expect,sroa,early-cse,simplifycfg),always-inline,globalopt,deadargelim",
        &format!("cgscc(inline,argpromotion,function({simplify}),function-attrs)"),
        "globaldce",
        &format!("function({})", finish.join(",")),
        "globaldce,constmerge",
    ]
    .join(",")
}
