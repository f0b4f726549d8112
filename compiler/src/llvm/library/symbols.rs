//! The functions of LLVM's C API, each defined here as a jump into the library that was opened.
//!
//! If the linker reports an undefined `LLVM…` symbol, add its name to the list at the end.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::linux::jump_through;
use super::{Library, VARIABLE};

static SLOTS: [AtomicPtr<c_void>; NAMES.len()] = [const { AtomicPtr::new(unbound as *mut c_void) }; NAMES.len()];

/// Points every function at the library's. One that it lacks matters only if it is called.
pub(super) fn bind(library: &Library) {
    for (name, slot) in NAMES.iter().zip(&SLOTS) {
        if let Some(address) = library.object.symbol(name) {
            slot.store(address.as_ptr(), Ordering::Relaxed);
        }
    }
}

/// Stands in for a function that is not there. It cannot return an error, as it does not know its own signature.
extern "C" fn unbound() -> ! {
    let problem = super::load().map_or_else(
        |error| error.to_string(),
        |library| {
            let lacking: Vec<_> = NAMES.iter().copied().filter(|name| library.object.symbol(name).is_none()).collect();
            let (path, lacking) = (library.path.display(), lacking.join(", "));
            format!(
                "{path} lacks a function that chuchu needs, one of: {lacking}\nhelp: set {VARIABLE} to another LLVM"
            )
        },
    );
    eprintln!("error: {problem}");
    std::process::exit(1)
}

macro_rules! functions {
    ($($name:ident)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];

        #[allow(clippy::enum_variant_names)]
        enum Slot {
            $($name),*
        }

        $(
            // SAFETY: nothing else in the program defines this name, and the jump keeps any signature intact.
            #[unsafe(no_mangle)]
            #[unsafe(naked)]
            unsafe extern "C" fn $name() {
                jump_through!(SLOTS[Slot::$name as usize])
            }
        )*
    };
}

functions! {
    LLVMABIAlignmentOfType LLVMABISizeOfType LLVMAddAttributeAtIndex LLVMAddCallSiteAttribute LLVMAddCase
    LLVMAddFunction LLVMAddGlobal LLVMAddGlobalInAddressSpace LLVMAddGlobalMapping LLVMAddIncoming LLVMAddModule
    LLVMAddModuleFlag LLVMAddNamedMetadataOperand LLVMAlignOf LLVMAppendBasicBlockInContext
    LLVMAppendExistingBasicBlock LLVMArrayType LLVMArrayType2 LLVMBasicBlockAsValue LLVMBuildAShr LLVMBuildAdd
    LLVMBuildAggregateRet LLVMBuildAlloca LLVMBuildAnd LLVMBuildArrayAlloca LLVMBuildBinOp LLVMBuildBitCast LLVMBuildBr
    LLVMBuildCall2 LLVMBuildCast LLVMBuildCondBr LLVMBuildExactSDiv LLVMBuildExtractElement LLVMBuildExtractValue
    LLVMBuildFAdd LLVMBuildFCmp LLVMBuildFDiv LLVMBuildFMul LLVMBuildFNeg LLVMBuildFPCast LLVMBuildFPExt
    LLVMBuildFPToSI LLVMBuildFPToUI LLVMBuildFPTrunc LLVMBuildFRem LLVMBuildFSub LLVMBuildFreeze LLVMBuildGEP2
    LLVMBuildGEPWithNoWrapFlags LLVMBuildGlobalString LLVMBuildGlobalStringPtr LLVMBuildICmp LLVMBuildInBoundsGEP2
    LLVMBuildInsertElement LLVMBuildInsertValue LLVMBuildIntCast LLVMBuildIntCast2 LLVMBuildIntToPtr LLVMBuildIsNotNull
    LLVMBuildIsNull LLVMBuildLShr LLVMBuildLoad2 LLVMBuildMemCpy LLVMBuildMemMove LLVMBuildMemSet LLVMBuildMul
    LLVMBuildNSWAdd LLVMBuildNSWMul LLVMBuildNSWNeg LLVMBuildNSWSub LLVMBuildNUWAdd LLVMBuildNUWMul LLVMBuildNUWNeg
    LLVMBuildNUWSub LLVMBuildNeg LLVMBuildNot LLVMBuildOr LLVMBuildPhi LLVMBuildPointerCast LLVMBuildPtrDiff2
    LLVMBuildPtrToInt LLVMBuildRet LLVMBuildRetVoid LLVMBuildSDiv LLVMBuildSExt LLVMBuildSExtOrBitCast LLVMBuildSIToFP
    LLVMBuildSRem LLVMBuildSelect LLVMBuildShl LLVMBuildShuffleVector LLVMBuildStore LLVMBuildStructGEP2 LLVMBuildSub
    LLVMBuildSwitch LLVMBuildTrunc LLVMBuildTruncOrBitCast LLVMBuildUDiv LLVMBuildUIToFP LLVMBuildURem
    LLVMBuildUnreachable LLVMBuildXor LLVMBuildZExt LLVMBuildZExtOrBitCast LLVMByteOrder LLVMCallFrameAlignmentOfType
    LLVMCanValueUseFastMathFlags LLVMClearInsertionPosition LLVMCloneModule LLVMConstAdd LLVMConstAllOnes
    LLVMConstArray LLVMConstArray2 LLVMConstBitCast LLVMConstDataArray LLVMConstExtractElement LLVMConstGEP2
    LLVMConstInBoundsGEP2 LLVMConstInsertElement LLVMConstInt LLVMConstIntGetSExtValue LLVMConstIntGetZExtValue
    LLVMConstIntOfArbitraryPrecision LLVMConstIntOfStringAndSize LLVMConstIntToPtr LLVMConstNSWAdd LLVMConstNSWNeg
    LLVMConstNSWSub LLVMConstNUWAdd LLVMConstNUWNeg LLVMConstNUWSub LLVMConstNamedStruct LLVMConstNeg LLVMConstNot
    LLVMConstNull LLVMConstPointerCast LLVMConstPointerNull LLVMConstPtrToInt LLVMConstReal LLVMConstRealGetDouble
    LLVMConstRealOfStringAndSize LLVMConstShuffleVector LLVMConstStringInContext LLVMConstStringInContext2
    LLVMConstStructInContext LLVMConstSub LLVMConstTrunc LLVMConstTruncOrBitCast LLVMConstVector LLVMConstXor
    LLVMConsumeError LLVMContextCreate LLVMContextDispose LLVMContextGetDiagnosticHandler
    LLVMContextSetDiagnosticHandler LLVMContextSetDiscardValueNames LLVMCopyStringRepOfTargetData LLVMCountBasicBlocks
    LLVMCountIncoming LLVMCountParamTypes LLVMCountParams LLVMCountStructElementTypes LLVMCreateBuilderInContext
    LLVMCreateConstantRangeAttribute LLVMCreateDIBuilder LLVMCreateDIBuilderDisallowUnresolved LLVMCreateEnumAttribute
    LLVMCreateExecutionEngineForModule LLVMCreateJITCompilerForModule LLVMCreateMCJITCompilerForModule
    LLVMCreateMemoryBufferWithMemoryRange LLVMCreateMemoryBufferWithMemoryRangeCopy LLVMCreateMessage
    LLVMCreatePassBuilderOptions LLVMCreateStringAttribute LLVMCreateTargetData LLVMCreateTargetDataLayout
    LLVMCreateTargetMachine LLVMCreateTargetMachineOptions LLVMCreateTargetMachineWithOptions LLVMCreateTypeAttribute
    LLVMDIBuilderCreateArrayType LLVMDIBuilderCreateAutoVariable LLVMDIBuilderCreateBasicType
    LLVMDIBuilderCreateCompileUnit LLVMDIBuilderCreateConstantValueExpression LLVMDIBuilderCreateDebugLocation
    LLVMDIBuilderCreateEnumerationType LLVMDIBuilderCreateEnumerator LLVMDIBuilderCreateExpression
    LLVMDIBuilderCreateFile LLVMDIBuilderCreateFunction LLVMDIBuilderCreateGlobalVariableExpression
    LLVMDIBuilderCreateLexicalBlock LLVMDIBuilderCreateMemberType LLVMDIBuilderCreateNameSpace
    LLVMDIBuilderCreateParameterVariable LLVMDIBuilderCreatePointerType LLVMDIBuilderCreateReferenceType
    LLVMDIBuilderCreateReplaceableCompositeType LLVMDIBuilderCreateStructType LLVMDIBuilderCreateSubroutineType
    LLVMDIBuilderCreateTypedef LLVMDIBuilderCreateUnionType LLVMDIBuilderFinalize LLVMDIBuilderFinalizeSubprogram
    LLVMDIBuilderGetOrCreateSubrange LLVMDIBuilderInsertDbgValueRecordBefore LLVMDIBuilderInsertDeclareRecordAtEnd
    LLVMDIBuilderInsertDeclareRecordBefore LLVMDILocationGetColumn LLVMDILocationGetLine LLVMDILocationGetScope
    LLVMDITypeGetAlignInBits LLVMDITypeGetOffsetInBits LLVMDITypeGetSizeInBits LLVMDebugMetadataVersion
    LLVMDeleteBasicBlock LLVMDeleteFunction LLVMDeleteGlobal LLVMDisposeBuilder LLVMDisposeDIBuilder
    LLVMDisposeErrorMessage LLVMDisposeExecutionEngine LLVMDisposeMemoryBuffer LLVMDisposeMessage LLVMDisposeModule
    LLVMDisposePassBuilderOptions LLVMDisposeTargetData LLVMDisposeTargetMachine LLVMDisposeTargetMachineOptions
    LLVMDisposeTemporaryMDNode LLVMDoubleTypeInContext LLVMDumpModule LLVMDumpValue LLVMElementAtOffset
    LLVMFindFunction LLVMFloatTypeInContext LLVMFunctionType LLVMGetAggregateElement LLVMGetAlignment
    LLVMGetAllocatedType LLVMGetArrayLength LLVMGetArrayLength2 LLVMGetAsString LLVMGetAttributeCountAtIndex
    LLVMGetAttributesAtIndex LLVMGetBasicBlockName LLVMGetBasicBlockParent LLVMGetBasicBlockTerminator
    LLVMGetBasicBlocks LLVMGetBitcodeModuleInContext LLVMGetBufferSize LLVMGetBufferStart LLVMGetCallSiteAttributeCount
    LLVMGetCallSiteAttributes LLVMGetCallSiteEnumAttribute LLVMGetCallSiteStringAttribute LLVMGetCalledFunctionType
    LLVMGetCalledValue LLVMGetConstOpcode LLVMGetCurrentDebugLocation2 LLVMGetDataLayoutStr LLVMGetDefaultTargetTriple
    LLVMGetDiagInfoDescription LLVMGetDiagInfoSeverity LLVMGetElementAsConstant LLVMGetElementType
    LLVMGetEnumAttributeAtIndex LLVMGetEnumAttributeKind LLVMGetEnumAttributeKindForName LLVMGetEnumAttributeValue
    LLVMGetErrorMessage LLVMGetErrorTypeId LLVMGetExact LLVMGetExecutionEngineTargetData
    LLVMGetExecutionEngineTargetMachine LLVMGetFCmpPredicate LLVMGetFastMathFlags LLVMGetFirstBasicBlock
    LLVMGetFirstFunction LLVMGetFirstGlobal LLVMGetFirstInstruction LLVMGetFirstParam LLVMGetFirstTarget
    LLVMGetFirstUse LLVMGetFunctionAddress LLVMGetFunctionCallConv LLVMGetGEPSourceElementType LLVMGetHostCPUFeatures
    LLVMGetHostCPUName LLVMGetICmpPredicate LLVMGetICmpSameSign LLVMGetIncomingBlock LLVMGetIncomingValue
    LLVMGetIndices LLVMGetInitializer LLVMGetInlineAsm LLVMGetInsertBlock LLVMGetInstructionCallConv
    LLVMGetInstructionOpcode LLVMGetInstructionParent LLVMGetIntTypeWidth LLVMGetIntrinsicDeclaration
    LLVMGetIntrinsicID LLVMGetIsDisjoint LLVMGetLastBasicBlock LLVMGetLastEnumAttributeKind LLVMGetLastFunction
    LLVMGetLastGlobal LLVMGetLastInstruction LLVMGetLastParam LLVMGetLinkage LLVMGetMDKindIDInContext
    LLVMGetMDNodeNumOperands LLVMGetMDNodeOperands LLVMGetMDString LLVMGetMetadata LLVMGetModuleContext
    LLVMGetModuleDebugMetadataVersion LLVMGetModuleFlag LLVMGetModuleIdentifier LLVMGetNNeg LLVMGetNSW LLVMGetNUW
    LLVMGetNamedFunction LLVMGetNamedGlobal LLVMGetNamedMetadataNumOperands LLVMGetNamedMetadataOperands
    LLVMGetNextBasicBlock LLVMGetNextFunction LLVMGetNextGlobal LLVMGetNextInstruction LLVMGetNextParam
    LLVMGetNextTarget LLVMGetNextUse LLVMGetNumArgOperands LLVMGetNumIndices LLVMGetNumOperands LLVMGetOperand
    LLVMGetOperandUse LLVMGetParam LLVMGetParamTypes LLVMGetParams LLVMGetPointerAddressSpace LLVMGetPoison
    LLVMGetPreviousBasicBlock LLVMGetPreviousFunction LLVMGetPreviousGlobal LLVMGetPreviousInstruction
    LLVMGetReturnType LLVMGetSection LLVMGetSourceFileName LLVMGetStringAttributeAtIndex LLVMGetStringAttributeKind
    LLVMGetStringAttributeValue LLVMGetStructElementTypes LLVMGetStructName LLVMGetSubprogram LLVMGetTailCallKind
    LLVMGetTarget LLVMGetTargetDescription LLVMGetTargetFromName LLVMGetTargetFromTriple LLVMGetTargetMachineCPU
    LLVMGetTargetMachineFeatureString LLVMGetTargetMachineTarget LLVMGetTargetMachineTriple LLVMGetTargetName
    LLVMGetTypeAttributeValue LLVMGetTypeByName2 LLVMGetTypeContext LLVMGetTypeKind LLVMGetUndef LLVMGetUnnamedAddress
    LLVMGetUsedValue LLVMGetUser LLVMGetValueKind LLVMGetValueName2 LLVMGetVectorSize LLVMGetVersion LLVMGetVisibility
    LLVMGetVolatile LLVMGlobalGetValueType LLVMGlobalSetMetadata LLVMHasMetadata LLVMInitializeMCJITCompilerOptions
    LLVMInsertBasicBlockInContext LLVMInsertIntoBuilder LLVMInsertIntoBuilderWithName LLVMInstallFatalErrorHandler
    LLVMInstructionClone LLVMInstructionEraseFromParent LLVMInstructionGetDebugLoc LLVMInstructionRemoveFromParent
    LLVMInstructionSetDebugLoc LLVMInt128TypeInContext LLVMInt16TypeInContext LLVMInt1TypeInContext
    LLVMInt32TypeInContext LLVMInt64TypeInContext LLVMInt8TypeInContext LLVMIntPtrTypeForASInContext
    LLVMIntPtrTypeInContext LLVMIntTypeInContext LLVMIntrinsicIsOverloaded LLVMIsABasicBlock LLVMIsACallInst
    LLVMIsAConstant LLVMIsAConstantArray LLVMIsAConstantDataArray LLVMIsAConstantDataVector LLVMIsAConstantInt
    LLVMIsAConstantVector LLVMIsAFunction LLVMIsAInstruction LLVMIsAMDNode LLVMIsAMDString LLVMIsATerminatorInst
    LLVMIsConditional LLVMIsConstant LLVMIsConstantString LLVMIsDeclaration LLVMIsEnumAttribute LLVMIsFunctionVarArg
    LLVMIsGlobalConstant LLVMIsInBounds LLVMIsNull LLVMIsOpaqueStruct LLVMIsPackedStruct LLVMIsPoison
    LLVMIsStringAttribute LLVMIsTailCall LLVMIsTypeAttribute LLVMIsUndef LLVMLinkInMCJIT LLVMLinkModules2
    LLVMLoadLibraryPermanently LLVMLookupIntrinsicID LLVMMDNodeInContext2 LLVMMDStringInContext2 LLVMMetadataAsValue
    LLVMMetadataReplaceAllUsesWith LLVMMetadataTypeInContext LLVMModuleCreateWithNameInContext LLVMMoveBasicBlockAfter
    LLVMMoveBasicBlockBefore LLVMNormalizeTargetTriple LLVMOffsetOfElement LLVMParseBitcodeInContext
    LLVMParseCommandLineOptions LLVMParseIRInContext LLVMParseIRInContext2 LLVMPassBuilderOptionsSetCallGraphProfile
    LLVMPassBuilderOptionsSetDebugLogging LLVMPassBuilderOptionsSetForgetAllSCEVInLoopUnroll
    LLVMPassBuilderOptionsSetLoopInterleaving LLVMPassBuilderOptionsSetLoopUnrolling
    LLVMPassBuilderOptionsSetLoopVectorization LLVMPassBuilderOptionsSetMergeFunctions
    LLVMPassBuilderOptionsSetSLPVectorization LLVMPassBuilderOptionsSetVerifyEach LLVMPointerSize LLVMPointerSizeForAS
    LLVMPointerType LLVMPointerTypeInContext LLVMPointerTypeIsOpaque LLVMPositionBuilder LLVMPositionBuilderAtEnd
    LLVMPositionBuilderBefore LLVMPreferredAlignmentOfGlobal LLVMPreferredAlignmentOfType LLVMPrintModuleToString
    LLVMPrintTypeToString LLVMPrintValueToString LLVMRemoveBasicBlockFromParent LLVMRemoveCallSiteEnumAttribute
    LLVMRemoveCallSiteStringAttribute LLVMRemoveEnumAttributeAtIndex LLVMRemoveModule LLVMRemoveStringAttributeAtIndex
    LLVMReplaceAllUsesWith LLVMResetFatalErrorHandler LLVMRunPasses LLVMRunPassesOnFunction
    LLVMSearchForAddressOfSymbol LLVMSetAlignment LLVMSetCurrentDebugLocation2 LLVMSetDataLayout LLVMSetExact
    LLVMSetFastMathFlags LLVMSetFunctionCallConv LLVMSetGlobalConstant LLVMSetICmpSameSign LLVMSetInitializer
    LLVMSetInstrParamAlignment LLVMSetInstructionCallConv LLVMSetIsDisjoint LLVMSetIsInBounds LLVMSetLinkage
    LLVMSetMetadata LLVMSetModuleIdentifier LLVMSetModuleInlineAsm2 LLVMSetNNeg LLVMSetNSW LLVMSetNUW LLVMSetOperand
    LLVMSetParamAlignment LLVMSetSection LLVMSetSourceFileName LLVMSetSubprogram LLVMSetTailCall LLVMSetTailCallKind
    LLVMSetTarget LLVMSetTargetMachineAsmVerbosity LLVMSetUnnamedAddress LLVMSetValueName2 LLVMSetVisibility
    LLVMSetVolatile LLVMSizeOf LLVMSizeOfTypeInBits LLVMStoreSizeOfType LLVMStripModuleDebugInfo LLVMStructCreateNamed
    LLVMStructGetTypeAtIndex LLVMStructSetBody LLVMStructTypeInContext LLVMTargetHasAsmBackend LLVMTargetHasJIT
    LLVMTargetHasTargetMachine LLVMTargetMachineEmitToMemoryBuffer LLVMTargetMachineOptionsSetABI
    LLVMTargetMachineOptionsSetCPU LLVMTargetMachineOptionsSetCodeGenOptLevel LLVMTargetMachineOptionsSetCodeModel
    LLVMTargetMachineOptionsSetFeatures LLVMTargetMachineOptionsSetRelocMode LLVMTemporaryMDNode LLVMTypeIsSized
    LLVMTypeOf LLVMValueAsBasicBlock LLVMValueAsMetadata LLVMValueIsBasicBlock LLVMVectorType LLVMVerifyFunction
    LLVMVerifyModule LLVMVoidTypeInContext LLVMWriteBitcodeToMemoryBuffer
    LLVMOrcCreateLLJIT LLVMOrcDisposeLLJIT LLVMOrcLLJITAddObjectFile LLVMOrcLLJITGetMainJITDylib LLVMOrcLLJITLookup
}
