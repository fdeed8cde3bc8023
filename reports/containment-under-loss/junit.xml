<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="containment-under-loss" tests="12" failures="0" errors="0" time="0">
  <testsuite name="containment-under-loss" tests="12" failures="0" errors="0" time="0">
    <testcase name="settled equals 1 at the end, in every trial [xu-srimani, loss 0%]" classname="containment-under-loss" time="0"/>
    <testcase name="settled equals 1 at the end, in every trial [xu-srimani, loss 10%]" classname="containment-under-loss" time="0"/>
    <testcase name="settled equals 1 at the end, in every trial [xu-srimani, loss 30%]" classname="containment-under-loss" time="0"/>
    <testcase name="settled equals 1 at the end, in every trial [xu-srimani, loss 50%]" classname="containment-under-loss" time="0"/>
    <testcase name="settled equals 1 at the end, in every trial [tree-contained, loss 0%]" classname="containment-under-loss" time="0"/>
    <testcase name="settled equals 1 at the end, in every trial [tree-contained, loss 10%]" classname="containment-under-loss" time="0"/>
    <testcase name="settled equals 1 at the end, in every trial [tree-contained, loss 30%]" classname="containment-under-loss" time="0"/>
    <testcase name="settled equals 1 at the end, in every trial [tree-contained, loss 50%]" classname="containment-under-loss" time="0"/>
    <testcase name="contamination_radius at most 0 in every trial [tree-contained, loss 0%]" classname="containment-under-loss" time="0"/>
    <testcase name="contamination_radius at most 0 in every trial [tree-contained, loss 10%]" classname="containment-under-loss" time="0"/>
    <testcase name="contamination_radius at most 0 in every trial [tree-contained, loss 30%]" classname="containment-under-loss" time="0"/>
    <testcase name="contamination_radius at most 0 in every trial [tree-contained, loss 50%]" classname="containment-under-loss" time="0"/>
  </testsuite>
</testsuites>
