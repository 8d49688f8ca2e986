"""Plain values into ROS messages, and back."""

from __future__ import annotations

import array

from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry as OdometryMessage
from std_msgs.msg import MultiArrayDimension, UInt8MultiArray

from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.wire.measurement import SensorMeasurement

MAP_FRAME = "map"
EGO_FRAME = "ego_vehicle"
_NANOSECONDS = 10**9


def stamp(time_ns: int) -> Time:
    return Time(sec=time_ns // _NANOSECONDS, nanosec=time_ns % _NANOSECONDS)


def raw_message(measurement: SensorMeasurement) -> UInt8MultiArray:
    message = UInt8MultiArray()
    # Anything but an array is checked byte by byte, in Python.
    data = array.array("B")
    for label, part in (
        ("header", measurement.header),
        ("prefix", measurement.prefix),
        ("records", measurement.records),
    ):
        data.frombytes(part)
        message.layout.dim.append(MultiArrayDimension(label=label, size=len(part), stride=len(part)))
    message.layout.data_offset = len(measurement.header)
    message.data = data
    return message


def odometry_message(odometry: Odometry) -> OdometryMessage:
    message = OdometryMessage(child_frame_id=EGO_FRAME)
    message.header.stamp, message.header.frame_id = stamp(odometry.time_ns), MAP_FRAME
    position, turn, twist = message.pose.pose.position, message.pose.pose.orientation, message.twist.twist
    position.x, position.y, position.z = odometry.position
    turn.x, turn.y, turn.z, turn.w = odometry.orientation
    twist.linear.x, twist.linear.y, twist.linear.z = odometry.linear_velocity
    twist.angular.x, twist.angular.y, twist.angular.z = odometry.angular_velocity
    return message


def odometry_from_message(message: OdometryMessage) -> Odometry:
    position, turn, twist = message.pose.pose.position, message.pose.pose.orientation, message.twist.twist
    return Odometry(
        message.header.stamp.sec * _NANOSECONDS + message.header.stamp.nanosec,
        (position.x, position.y, position.z),
        (turn.x, turn.y, turn.z, turn.w),
        (twist.linear.x, twist.linear.y, twist.linear.z),
        (twist.angular.x, twist.angular.y, twist.angular.z),
    )
